#include "analysis/inclusive_table.h"

#include "analysis/call_tree.h"
#include "analysis/other_names.h"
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
    call_tree_init(&tree, selection, with_inlined ? TREE_WITH_INLINED : 0);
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

// Gives a total for each function of `all` and each source.
static struct weight *weigh_sources(const struct selection *selection, bool with_inlined,
                                    const struct function_times *all, size_t source_count)
{
    struct weight *weights = allocate((uint64_t)all->each.count * source_count, sizeof(*weights));
    for (uint32_t column = 0; column < source_count; column++) {
        CLEANUP(selection_deinit) struct selection part;
        CLEANUP(function_times_deinit) struct function_times times;
        selection_init_of_source(&part, selection, column + 1);
        function_times_init(&times, &part, with_inlined);
        for (size_t row = 0; row < all->each.count; row++) {
            uint32_t number =
                id_map_get(&times.numbers, 0, (uintptr_t)all->each.items[row].function);
            if (number)
                weights[row * source_count + column] = times.each.items[number - 1].total;
        }
    }
    return weights;
}

static void put_function(const struct selection *selection, const struct function_time *time,
                         const struct source_columns *sources, const struct weight *weights,
                         struct table *table)
{
    unsigned if_time = selection->is_time ? 0 : COLUMN_HIDDEN,
             unless_time = if_time ^ COLUMN_HIDDEN;
    unsigned of_value = selection->is_mixed ? COLUMN_HIDDEN : unless_time;
    table_text(table, "module", COLUMN_LABEL, time->module);
    table_text(table, "function", COLUMN_LABEL, time->function);
    table_percent(table, "total_percent", 0, percent_of(time->total.value, selection->total.value));
    table_ms_if(table, "total_ms", if_time, selection->is_time, time->total.value);
    table_count(table, "total_value", of_value, time->total.value);
    table_count(table, "total_samples", unless_time, time->total.samples);
    table_percent(table, "self_percent", COLUMN_SPARSE,
                  percent_of(time->self.value, selection->total.value));
    table_ms_if(table, "self_ms", if_time | COLUMN_SPARSE, selection->is_time, time->self.value);
    table_count(table, "self_value", of_value | COLUMN_SPARSE, time->self.value);
    table_count(table, "self_samples", unless_time | COLUMN_SPARSE, time->self.samples);
    if (sources->count)
        source_columns_put(sources, weights, table);
    table_end_row(table);
}

struct table *add_inclusive_table(const struct selection *selection, bool with_inlined,
                                  uint64_t top, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "samples");
    table->chart = (struct chart){"function", {"total_percent", "self_percent"}, true};
    CLEANUP(function_times_deinit) struct function_times times;
    function_times_init(&times, selection, with_inlined);
    vector_sort(&times.each, compare_largest_first);
    CLEANUP(source_columns_deinit) struct source_columns sources = {0};
    if (selection_spans_sources(selection))
        source_columns_init(&sources, selection);
    AUTO_FREE struct weight *weights =
        weigh_sources(selection, with_inlined, &times, sources.count);
    put_function(selection, &(struct function_time){0}, &sources, NULL, table_blank_row(table));
    for (size_t i = 0; i < times.each.count; i++)
        put_function(selection, &times.each.items[i], &sources, &weights[i * sources.count], table);
    table_truncate(table, top);
    add_other_names(selection->model, table);
    return table;
}
