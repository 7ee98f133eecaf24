#include "analysis/call_table.h"

#include "analysis/caller_tree.h"
#include "analysis/other_names.h"
#include "analysis/source_columns.h"
#include "base/memory.h"
#include "base/text.h"
#include "select/lookup.h"

// A workbook shows a tree whole up to MAX_UNPRUNED_ROWS. Past MAX_UNFOLDED_ROWS, recursion is
// folded.
#define MAX_UNPRUNED_ROWS 150000
#define MAX_UNFOLDED_ROWS 1000

struct shape {
    bool with_inlined;
    struct id_vector functions; // The functions whose callers are wanted, if any.
    const char *module;         // The module that `functions` must be in, or NULL.
    uint32_t max_depth; // Of the caller tree. Set by the first tree, and reused for each source.
};

// Selects the samples that may have one of `functions` on their stacks. The other fields of `ret`
// come from `whole`.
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
    *ret = selection_empty_part(whole);
    ret->is_mixed = whole->is_mixed;
    vector_for_each (sample, &whole->samples)
        if (stacks[model->samples.stack[*sample]])
            vector_push(&ret->samples, *sample);
}

static void grow(struct call_tree *tree, const struct selection *selection, struct shape *shape)
{
    unsigned options = (shape->with_inlined ? TREE_WITH_INLINED : 0) |
                       (shape->module ? TREE_BY_MODULE : TREE_UNKNOWN_BY_MODULE);
    if (!shape->functions.count) {
        call_tree_init(tree, selection, options);
        return;
    }
    CLEANUP(call_tree_deinit) struct call_tree top_down = {0};
    CLEANUP(selection_deinit) struct selection callees;
    select_callees(selection, &shape->functions, &callees);
    call_tree_init(&top_down, &callees, options);
    caller_tree_init(tree, &top_down, selection->model,
                     (struct callee){&shape->functions, shape->module}, &shape->max_depth);
}

// Gives a weight for each node of `all` and each source. One source's tree is a part of `all`.
static struct weight *weigh_sources(const struct call_tree *all, const struct selection *selection,
                                    struct shape *shape, size_t source_count)
{
    struct weight *weights = allocate((uint64_t)all->nodes.count * source_count, sizeof(*weights));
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

struct call_rows {
    struct row_cursor rows;
    const struct selection *selection;
    bool is_of_callers;
    double min_percent;
    struct call_tree tree;
    struct source_columns sources;
    struct weight *weights;         // For each node and source, if there are several sources.
    bool *is_folded;                // For each node, if any are.
    struct other_names other_names; // Empty unless a row that is shown has some.
    uint32_t node;
    size_t depth;
    struct table row; // The columns, and the node's cells.
};

static bool is_shown(const struct call_rows *calls, uint32_t node)
{
    double percent =
        calls->weights
            ? source_columns_top_percent(&calls->sources,
                                         &calls->weights[node * calls->sources.count])
            : percent_of(calls->tree.nodes.items[node].total.value, calls->selection->total.value);
    return percent >= calls->min_percent;
}

// Moves to the next row to show. Returns false at the end, after which it starts over.
static bool advance(struct call_rows *calls)
{
    for (bool descends = true;
         (calls->node = call_tree_next(&calls->tree, calls->node, descends, &calls->depth));) {
        descends = is_shown(calls, calls->node);
        if (descends && !(calls->is_folded && calls->is_folded[calls->node]))
            return true;
    }
    return false;
}

static const char *other_names_of(const struct call_rows *calls, const struct call_node *node)
{
    return other_names_find(&calls->other_names, node->module, node->function);
}

static void find_other_names(struct call_rows *calls)
{
    other_names_init(&calls->other_names, calls->selection->model);
    for (uint32_t index = 1; calls->other_names.functions.count && index < calls->tree.nodes.count;
         index++)
        if (is_shown(calls, index) && other_names_of(calls, &calls->tree.nodes.items[index]))
            return;
    other_names_deinit(&calls->other_names);
}

static void put_node(const struct call_rows *calls, const struct call_node *node,
                     struct weight self, struct table *table)
{
    const struct selection *selection = calls->selection;
    unsigned unless_time = selection->is_time ? COLUMN_HIDDEN : 0,
             if_time = unless_time ^ COLUMN_HIDDEN;
    table_id(table, "depth", COLUMN_HIDDEN, calls->depth - 1);
    table_text(table, "module", COLUMN_LABEL | COLUMN_DITTO, node->module);
    table_text(table, "function", COLUMN_LABEL | COLUMN_INDENTED, node->function);
    table_boolean(table, "inlined", COLUMN_TAG, node->inlined);
    table_percent(table, "percent", 0, percent_of(node->total.value, selection->total.value));
    table_ms_if(table, "total_ms", if_time, selection->is_time, node->total.value);
    table_ms_if(table, "self_ms", if_time | COLUMN_SPARSE, selection->is_time, self.value);
    table_count(table, "total_value", selection->is_mixed ? COLUMN_HIDDEN : unless_time,
                node->total.value);
    table_count(table, "total_samples", unless_time, node->total.samples);
    table_count(table, "self_samples", unless_time | COLUMN_SPARSE, self.samples);
    if (calls->weights)
        source_columns_put(&calls->sources, &calls->weights[calls->node * calls->sources.count],
                           table);
    if (calls->other_names.functions.count)
        table_put(table, OTHER_NAMES_COLUMN, text_cell(other_names_of(calls, node)));
    table_end_row(table);
}

static enum row_step next(struct row_cursor *rows)
{
    struct call_rows *calls = (struct call_rows *)rows;
    if (!advance(calls))
        return ROW_END;
    const struct call_node *node = &calls->tree.nodes.items[calls->node];
    calls->row.cells.count = 0;
    put_node(calls, node, call_node_self(&calls->tree, node), &calls->row);
    return ROW_READY;
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    return ((struct call_rows *)rows)->row.cells.items[column];
}

static void destroy(struct row_cursor *rows)
{
    struct call_rows *calls = (struct call_rows *)rows;
    call_tree_deinit(&calls->tree);
    source_columns_deinit(&calls->sources);
    other_names_deinit(&calls->other_names);
    vector_deinit(&calls->row.columns);
    vector_deinit(&calls->row.cells);
    free(calls->weights);
    free(calls->is_folded);
    free(calls);
}

static uint64_t count_rows(struct call_rows *calls)
{
    uint64_t count = 0;
    while (advance(calls))
        count++;
    return count;
}

// Leaves out the recursive calls that only pass their time on. What stays is each function's first
// call on a path, the forks and their branches, the ends, and the calls with time of their own.
static void fold_recursion(struct call_rows *calls)
{
    const struct call_tree *tree = &calls->tree;
    AUTO_FREE uint32_t *branches = allocate(tree->nodes.count, sizeof(*branches));
    for (uint32_t index = 1; index < tree->nodes.count; index++)
        branches[tree->nodes.items[index].parent] += is_shown(calls, index);
    calls->is_folded = call_tree_find_recursion(tree);
    for (uint32_t index = 1; index < tree->nodes.count; index++) {
        const struct call_node *node = &tree->nodes.items[index];
        // Among callers, `self` is in every node of a path, and is the first node's own.
        uint64_t own = calls->is_of_callers ? 0 : call_node_self(tree, node).value;
        calls->is_folded[index] &=
            branches[index] == 1 && branches[node->parent] == 1 &&
            percent_of(own, calls->selection->total.value) < calls->min_percent;
    }
}

static void choose_rows(struct call_rows *calls, const struct calls_request *request, bool may_fold,
                        struct table *table)
{
    uint64_t all = calls->tree.nodes.count - 1;
    uint64_t unpruned = calls->min_percent > 0 ? count_rows(calls) : all, shown = unpruned;
    if (may_fold && shown > MAX_UNFOLDED_ROWS) {
        fold_recursion(calls);
        shown = count_rows(calls);
    }
    table_truncate(table, request->top);
    table->omitted_rows = all - minimum(shown, request->top ?: shown);
    if (shown < all)
        table->omitted_hint = arena_format(
            table->arena, "each under %g%%%s; --min-percent 0 shows all", calls->min_percent,
            shown < unpruned ? ", or a recursive call that only passes its time on" : "");
}

// `typed` is FUNCTION, or else MODULE:FUNCTION.
static struct error *find_callees(const struct model *model, const char *typed,
                                  struct id_vector *ret, const char **ret_module)
{
    struct error *err = lookup_functions(model, typed, ret);
    const char *colon = err ? strchr(typed, ':') : NULL;
    if (!colon || colon[1] == ':')
        return err;
    AUTO_FREE char *module = text_format("%.*s", (int)(colon - typed), typed);
    if (!succeeds(lookup_module(model, module, ret_module)))
        return err;
    error_destroy(err);
    return lookup_functions(model, colon + 1, ret);
}

struct error *add_call_table(const struct selection *selection, const struct calls_request *request,
                             struct answer *answer)
{
    AUTO_VECTOR struct id_vector functions = {0};
    const char *module = NULL;
    if (request->callers)
        TRY(find_callees(selection->model, request->callers, &functions, &module));
    struct shape shape = {request->with_inlined, functions, module};
    struct call_rows *calls = allocate(1, sizeof(*calls));
    *calls = (struct call_rows){
        .selection = selection, request->callers != NULL, .row.arena = &answer->arena};
    grow(&calls->tree, selection, &shape);
    if (request->callers && calls->tree.nodes.count == 1)
        answer_warn(answer, "%s is on none of the selected stacks", request->callers);
    if (request->callers && shape.max_depth != UINT32_MAX)
        answer_warn(answer,
                    "the deep stacks of %s differ too much to show all its callers, so this tree "
                    "ends at depth %s; --tree shows them from the root",
                    request->callers, format_count(shape.max_depth).text);
    if (selection_spans_sources(selection)) {
        source_columns_init(&calls->sources, selection);
        calls->weights = weigh_sources(&calls->tree, selection, &shape, calls->sources.count);
    }
    uint64_t all = calls->tree.nodes.count - 1;
    bool is_whole = request->brevity == CALLS_BRIEF_IF_HUGE && all <= MAX_UNPRUNED_ROWS;
    calls->min_percent = is_whole ? 0 : request->min_percent;
    find_other_names(calls);
    put_node(calls, &(struct call_node){0}, (struct weight){0}, table_blank_row(&calls->row));
    calls->rows = (struct row_cursor){calls->row.columns.items, calls->row.columns.count, next,
                                      cell, destroy};
    choose_rows(calls, request, request->brevity && !is_whole,
                answer_add_stream(answer, "calls", &calls->rows));
    return NULL;
}
