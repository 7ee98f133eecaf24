#include "analysis/call_table.h"

#include "analysis/call_tree.h"
#include "analysis/lookup.h"
#include "analysis/source_columns.h"
#include "base/memory.h"
#include "table/row_spool.h"

struct shape {
    bool with_inlined;
    struct id_vector functions; // Whose callers are wanted, if any.
};

// The samples that may have one of `functions` on their stacks. The rest of `ret` is `whole`'s.
static void select_callees(const struct selection *whole, const struct id_vector *functions,
                           struct selection *ret)
{
    const struct model *model = whole->model;
    CLEANUP(id_map_deinit) struct id_map names = {0};
    vector_for_each (id, functions)
        id_map_number(&names, 0, (uintptr_t)model->functions.items[*id].name);
    AUTO_FREE bool *frames = allocate(model->frames.count, sizeof(*frames));
    for (size_t id = 0; id < model->frames.count; id++) {
        const struct model_frame *frame = &model->frames.items[id];
        for (uint32_t i = 0; i <= frame->location_count; i++) {
            uint32_t function = i < frame->location_count
                                    ? model->locations.items[frame->first_location + i].function
                                    : frame->function;
            frames[id] |=
                id_map_get(&names, 0, (uintptr_t)model->functions.items[function].name) != 0;
        }
    }
    AUTO_FREE bool *stacks = allocate(model->stacks.count, sizeof(*stacks));
    for (size_t id = 0; id < model->stacks.count; id++)
        stacks[id] =
            stacks[model->stacks.items[id].parent] || frames[model->stacks.items[id].frame];
    *ret = *whole;
    ret->samples = (struct id_vector){0};
    vector_for_each (sample, &whole->samples)
        if (stacks[model->samples.stack[*sample]])
            vector_push(&ret->samples, *sample);
}

static void grow(struct call_tree *tree, const struct selection *selection,
                 const struct shape *shape)
{
    if (!shape->functions.count) {
        call_tree_init(tree, selection, shape->with_inlined);
        return;
    }
    CLEANUP(call_tree_deinit) struct call_tree top_down = {0};
    CLEANUP(selection_deinit) struct selection callees;
    select_callees(selection, &shape->functions, &callees);
    call_tree_init(&top_down, &callees, shape->with_inlined);
    call_tree_init_callers(tree, &top_down, selection->model, &shape->functions);
}

// Gives a weight for each node of `all` and each source. One source's tree is a part of `all`.
static struct weight *weigh_sources(const struct call_tree *all, const struct selection *selection,
                                    const struct shape *shape, size_t source_count)
{
    struct weight *weights = allocate(all->nodes.count * source_count, sizeof(*weights));
    CLEANUP(id_map_deinit) struct id_map children = {0};
    for (uint32_t index = 1; index < all->nodes.count; index++) {
        const struct call_node *node = &all->nodes.items[index];
        *id_map_slot(&children, node->parent, (uintptr_t)node->function) = index;
    }
    for (uint32_t column = 0; column < source_count; column++) {
        CLEANUP(selection_deinit) struct selection part;
        CLEANUP(call_tree_deinit) struct call_tree tree = {0};
        selection_init_of_source(&part, selection, column + 1);
        grow(&tree, &part, shape);
        AUTO_FREE uint32_t *same = allocate(tree.nodes.count, sizeof(*same));
        for (size_t index = 1; index < tree.nodes.count; index++) {
            const struct call_node *node = &tree.nodes.items[index];
            same[index] = id_map_get(&children, same[node->parent], (uintptr_t)node->function);
            weights[same[index] * source_count + column] = node->total;
        }
    }
    return weights;
}

static void put_node(const struct selection *selection, const struct call_node *node,
                     struct weight self, size_t depth, struct table *table)
{
    table_put_integer(table, depth);
    table_put_text(table, node->module);
    table_put_text(table, node->function);
    table_put_integer(table, node->inlined);
    table_put_real(table, percent_of(node->total.value, selection->total.value));
    selection_put_ms(selection, table, node->total.value);
    selection_put_ms(selection, table, self.value);
    table_put_integer(table, node->total.value);
    table_put_integer(table, node->total.samples);
    table_put_integer(table, self.samples);
}

static struct table *add_table(const struct selection *selection, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "calls");
    unsigned unless_time = selection->is_time ? COLUMN_HIDDEN : 0;
    table_add_column(table, "depth", COLUMN_ID, COLUMN_HIDDEN);
    table_add_column(table, "module", COLUMN_TEXT, COLUMN_LABEL | COLUMN_DITTO);
    table_add_column(table, "function", COLUMN_TEXT, COLUMN_LABEL | COLUMN_INDENTED);
    table_add_column(table, "inlined", COLUMN_BOOLEAN, COLUMN_TAG);
    table_add_column(table, "percent", COLUMN_PERCENT, 0);
    table_add_column(table, "total_ms", COLUMN_REAL, unless_time ^ COLUMN_HIDDEN);
    table_add_column(table, "self_ms", COLUMN_REAL, (unless_time ^ COLUMN_HIDDEN) | COLUMN_SPARSE);
    table_add_column(table, "total_value", COLUMN_COUNT,
                     selection->is_mixed ? COLUMN_HIDDEN : unless_time);
    table_add_column(table, "total_samples", COLUMN_COUNT, unless_time);
    table_add_column(table, "self_samples", COLUMN_COUNT, unless_time | COLUMN_SPARSE);
    return table;
}

static void tabulate(const struct call_tree *tree, const struct selection *selection,
                     const struct shape *shape, const struct calls_request *request,
                     struct answer *answer)
{
    struct table *table = add_table(selection, answer);
    table->spool = request->is_spooled ? row_spool_create() : NULL;
    CLEANUP(source_columns_deinit) struct source_columns sources = {0};
    AUTO_FREE struct weight *weights = NULL;
    if (selection_spans_sources(selection)) {
        source_columns_init(&sources, selection);
        source_columns_add(&sources, table, &answer->arena);
        weights = weigh_sources(tree, selection, shape, sources.count);
    }
    size_t depth = 0;
    bool shown = true;
    for (uint32_t index = 0; (index = call_tree_next(tree, index, shown, &depth));) {
        const struct call_node *node = &tree->nodes.items[index];
        const struct weight *row = weights ? &weights[index * sources.count] : NULL;
        shown =
            (row ? source_columns_top_percent(&sources, row)
                 : percent_of(node->total.value, selection->total.value)) >= request->min_percent;
        if (!shown)
            continue;
        put_node(selection, node, call_node_self(tree, node), depth - 1, table);
        if (row)
            source_columns_put(&sources, row, table);
        table_spool_rows(table);
    }
    table->omitted_rows = tree->nodes.count - 1 - table_row_count(table);
    if (table->omitted_rows)
        table->omitted_hint = arena_format(
            &answer->arena, "each under %g%%; --min-percent 0 shows all", request->min_percent);
}

struct error *add_call_table(const struct selection *selection, const struct calls_request *request,
                             struct answer *answer)
{
    AUTO_VECTOR struct id_vector functions = {0};
    if (request->callers)
        TRY(lookup_functions(selection->model, request->callers, &functions));
    struct shape shape = {request->with_inlined, functions};
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    grow(&tree, selection, &shape);
    if (request->callers && tree.nodes.count == 1)
        answer_warn(answer, "%s is on none of the selected stacks", request->callers);
    tabulate(&tree, selection, &shape, request, answer);
    return NULL;
}
