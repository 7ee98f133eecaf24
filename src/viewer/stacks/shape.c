#include "viewer/stacks/shape.h"

#include "analysis/compare/portable_names.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/sample_columns.h"
#include "select/weighted_stacks.h"
#include "viewer/stacks/ascent.h"

static void shape_destroy(void *value)
{
    struct stack_shape *shape = value;
    if (shape->inverted)
        ascent_destroy(shape->inverted);
    stack_merger_deinit(&shape->merger);
    call_tree_deinit(&shape->tree);
    vector_deinit(&shape->symbols);
    void *columns[] = {shape->parent, shape->symbol, shape->node_of_row, shape->is_recursive};
    for (size_t i = 0; i < ARRAY_COUNT(columns); i++)
        free(columns[i]);
    free(shape);
}

static void number_names(struct stack_shape *shape, const struct model *model,
                         struct string_pool *names)
{
    CLEANUP(id_map_deinit) struct id_map functions = {0};
    for (uint32_t id = 0; id < model->functions.count; id++)
        *id_map_slot(&functions, 0, (uintptr_t)model->functions.items[id].name) = 1 + id;
    vector_for_each (symbol, &shape->symbols) {
        symbol->portable_name = symbol->name = string_pool_id(names, symbol->function ?: "");
        uint32_t id = id_map_get(&functions, 0, (uintptr_t)symbol->function);
        if (id <= 1)
            continue;
        const struct model_function *function = &model->functions.items[id - 1];
        AUTO_FREE char *portable =
            function->unnamed ? portable_unnamed(model->modules.items[function->module].name)
                              : portable_function_name(function->short_name ?: function->name);
        symbol->portable_name = string_pool_id(names, portable);
    }
}

static void find_symbols(struct stack_shape *shape)
{
    CLEANUP(id_map_deinit) struct id_map modules = {0}, numbers = {0};
    const char *last_module = NULL;
    uint32_t module = 0;
    for (uint32_t index = 0; index < shape->count; index++) {
        const struct call_node *node = &shape->tree.nodes.items[index];
        if (node->module != last_module)
            module = id_map_number(&modules, 0, (uintptr_t)(last_module = node->module));
        uint32_t number =
            id_map_number(&numbers, module << 1 | node->inlined, (uintptr_t)node->function);
        if (number > shape->symbols.count)
            vector_push(&shape->symbols, {node->function, node->module, node->inlined});
        shape->symbol[index] = number - 1;
        shape->parent[index] = node->parent;
    }
}

static struct stack_shape *shape_create(const struct model *model, const struct model_samples *rows,
                                        struct string_pool *names)
{
    struct stack_shape *shape = allocate(1, sizeof(*shape));
    stack_merger_init(&shape->merger, &shape->tree, model, TREE_WITH_INLINED | TREE_BY_MODULE);
    stack_merger_add_rows(&shape->merger, rows, NULL);
    shape->row_count = rows->count;
    shape->node_of_row = reallocate(NULL, rows->count + 1, sizeof(*shape->node_of_row));
    for (size_t i = 0; i < rows->count; i++)
        shape->node_of_row[i] = stack_merger_add(&shape->merger, rows->stack[i], rows->ending[i]);
    for (size_t i = 0; i < rows->count; i++)
        if (!rows->stack[i])
            shape->stackless[rows->ending[i] == STACK_COMPLETE] = shape->node_of_row[i];
    id_map_deinit(&shape->tree.later_children);
    call_tree_link_children(&shape->tree);
    shape->count = (uint32_t)shape->tree.nodes.count;
    shape->parent = allocate(shape->count, sizeof(*shape->parent));
    shape->symbol = allocate(shape->count, sizeof(*shape->symbol));
    find_symbols(shape);
    number_names(shape, model, names);
    return shape;
}

struct error *find_stack_shape(struct viewed_trace *trace, struct string_pool *names,
                               const char *stacks, struct stack_shape **ret)
{
    // Where waits are the samples, a selection of times finds them anew among all the waits.
    if (!stacks && trace->model->extract.source_kind == KIND_WAITS)
        stacks = BLOCKED_SOURCE;
    if ((*ret = cache_find(&trace->shapes, stacks ?: "")))
        return NULL;
    struct model *model = trace->model;
    CLEANUP(samples_deinit) struct model_samples rows = {0};
    if (stacks) {
        struct model_source source;
        struct selection whole = selection_without_trace(NULL);
        whole.model = model;
        viewed_trace_spans(trace);
        TRY(find_weighted_stacks(model, &whole, stacks, &source, &rows));
    }
    *ret = cache_add(&trace->shapes, stacks ?: "",
                     shape_create(model, stacks ? &rows : &model->samples, names), shape_destroy);
    return NULL;
}
