#include "analysis/inclusive_table.h"

#include "analysis/call_tree.h"
#include "analysis/source_columns.h"
#include "base/memory.h"
#include "base/text.h"

struct function_time {
    const char *function;
    const char *module; // NULL if the name is in several.
    struct weight self, total;
};

struct function_times {
    VECTOR(struct function_time) each;
    struct id_map numbers; // From 1, by the address of the name.
};

static void function_times_deinit(struct function_times *times)
{
    vector_deinit(&times->each);
    id_map_deinit(&times->numbers);
}

static void function_times_init(struct function_times *times, const struct selection *selection,
                                bool with_inlined)
{
    *times = (struct function_times){0};
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    call_tree_init(&tree, selection, with_inlined);
    AUTO_FREE bool *is_recursive = call_tree_find_recursion(&tree);
    for (size_t index = 1; index < tree.nodes.count; index++) {
        const struct call_node *node = &tree.nodes.items[index];
        if (!node->parent && text_equal(node->function, TRUNCATED_NAME))
            continue;
        uint32_t number = id_map_number(&times->numbers, 0, (uintptr_t)node->function);
        if (number > times->each.count)
            vector_push(&times->each, {node->function, node->module});
        struct function_time *time = &times->each.items[number - 1];
        if (time->module != node->module)
            time->module = NULL;
        weight_add(&time->self, call_node_self(&tree, node));
        if (!is_recursive[index])
            weight_add(&time->total, node->total);
    }
}

static int compare_largest_first(const void *left, const void *right)
{
    const struct function_time *a = left, *b = right;
    return three_way(b->total.value, a->total.value) ?: three_way(b->self.value, a->self.value) ?: strcmp(a->function, b->function);
}

// Sets each source's totals beside the rows.
static void add_sources(const struct selection *selection, bool with_inlined,
                        const struct function_times *all, struct table *table, struct arena *arena)
{
    CLEANUP(source_columns_deinit) struct source_columns sources;
    source_columns_init(&sources, selection);
    AUTO_FREE struct weight *weights =
        allocate((uint64_t)all->each.count * sources.count, sizeof(*weights));
    for (uint32_t column = 0; column < sources.count; column++) {
        CLEANUP(selection_deinit) struct selection part;
        CLEANUP(function_times_deinit) struct function_times times;
        selection_init_of_source(&part, selection, column + 1);
        function_times_init(&times, &part, with_inlined);
        for (size_t row = 0; row < all->each.count; row++) {
            uint32_t number =
                id_map_get(&times.numbers, 0, (uintptr_t)all->each.items[row].function);
            if (number)
                weights[row * sources.count + column] = times.each.items[number - 1].total;
        }
    }
    source_columns_append(&sources, weights, table, arena);
}

struct table *add_inclusive_table(const struct selection *selection, bool with_inlined,
                                  struct answer *answer)
{
    struct table *table = answer_add_table(answer, "samples");
    table->chart = (struct chart){"function", {"total_percent", "self_percent"}, true};
    unsigned if_time = selection->is_time ? 0 : COLUMN_HIDDEN,
             unless_time = if_time ^ COLUMN_HIDDEN;
    unsigned of_value = selection->is_mixed ? COLUMN_HIDDEN : unless_time;
    table_add_column(table, "module", COLUMN_TEXT, COLUMN_LABEL);
    table_add_column(table, "function", COLUMN_TEXT, COLUMN_LABEL);
    table_add_column(table, "total_percent", COLUMN_PERCENT, 0);
    table_add_column(table, "total_ms", COLUMN_REAL, if_time);
    table_add_column(table, "total_value", COLUMN_COUNT, of_value);
    table_add_column(table, "total_samples", COLUMN_COUNT, unless_time);
    table_add_column(table, "self_percent", COLUMN_PERCENT, COLUMN_SPARSE);
    table_add_column(table, "self_ms", COLUMN_REAL, if_time | COLUMN_SPARSE);
    table_add_column(table, "self_value", COLUMN_COUNT, of_value | COLUMN_SPARSE);
    table_add_column(table, "self_samples", COLUMN_COUNT, unless_time | COLUMN_SPARSE);

    CLEANUP(function_times_deinit) struct function_times times;
    function_times_init(&times, selection, with_inlined);
    vector_sort(&times.each, compare_largest_first);
    vector_for_each (time, &times.each) {
        table_put_text(table, time->module);
        table_put_text(table, time->function);
        const struct weight weights[] = {time->total, time->self};
        for (size_t i = 0; i < ARRAY_COUNT(weights); i++) {
            table_put_real(table, percent_of(weights[i].value, selection->total.value));
            selection_put_ms(selection, table, weights[i].value);
            table_put_integer(table, weights[i].value);
            table_put_integer(table, weights[i].samples);
        }
    }
    if (selection_spans_sources(selection))
        add_sources(selection, with_inlined, &times, table, &answer->arena);
    return table;
}
