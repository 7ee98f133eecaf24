#include "analysis/call_tree.h"

#include "base/memory.h"
#include "base/text.h"

static bool is_kept_apart(const struct call_tree *tree, const struct call_node *node,
                          const char *module, bool inlined)
{
    if (node->module == module && node->inlined == inlined)
        return false;
    return tree->options & TREE_BY_MODULE ||
           (tree->options & TREE_UNKNOWN_BY_MODULE && text_equal(node->function, UNKNOWN_NAME));
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, const char *function,
                         const char *module, bool inlined)
{
    uint32_t *slot = &tree->nodes.items[parent].first_child;
    if (*slot && tree->nodes.items[*slot].function != function)
        slot = id_map_slot(&tree->later_children, parent, (uintptr_t)function);
    // Until the children are linked, `next_sibling` chains the nodes with the same name.
    while (*slot && is_kept_apart(tree, &tree->nodes.items[*slot], module, inlined))
        slot = &tree->nodes.items[*slot].next_sibling;
    uint32_t index = *slot = *slot ?: (uint32_t)tree->nodes.count;
    if (index == tree->nodes.count)
        vector_push(&tree->nodes, (struct call_node){function, module, parent, inlined});
    struct call_node *node = &tree->nodes.items[index];
    if (node->module != module)
        node->module = NULL;
    node->inlined &= inlined;
    return index;
}

void call_tree_add_self(struct call_tree *tree, struct call_node *node, struct weight weight)
{
    if (!weight.rows)
        return;
    node->self = node->self ?: (uint32_t)maximum(tree->selves.count, (size_t)1);
    weight_add(vector_slot(&tree->selves, node->self), weight);
}

static void prefetch_child(const struct call_tree *tree, uint32_t parent, const char *function)
{
    __builtin_prefetch(&tree->nodes.items[parent]);
    id_map_prefetch(&tree->later_children, parent, (uintptr_t)function);
}

static uint32_t add_frame(struct call_tree *tree, const struct model *model, uint32_t parent,
                          const struct model_frame *frame, bool with_inlined)
{
    const char *module = model->modules.items[frame->module].name;
    parent =
        call_tree_child(tree, parent, model->functions.items[frame->function].name, module, false);
    for (size_t depth = with_inlined ? frame->location_count : 0; depth-- > 0;) {
        uint32_t inlined = model->locations.items[frame->first_location + depth].function;
        if (inlined)
            parent =
                call_tree_child(tree, parent, model->functions.items[inlined].name, module, true);
    }
    return parent;
}

void stack_merger_init(struct stack_merger *merger, struct call_tree *tree,
                       const struct model *model, unsigned options)
{
    *tree = (struct call_tree){options};
    vector_reserve(&tree->nodes, model->stacks.count);
    vector_slot(&tree->nodes, 0);
    *merger = (struct stack_merger){tree, model};
    for (size_t i = 0; i < ARRAY_COUNT(merger->nodes); i++)
        merger->nodes[i] = allocate(model->stacks.count, sizeof(uint32_t));
}

void stack_merger_deinit(struct stack_merger *merger)
{
    for (size_t i = 0; i < ARRAY_COUNT(merger->nodes); i++)
        free(merger->nodes[i]);
    vector_deinit(&merger->path);
}

uint32_t stack_merger_add(struct stack_merger *merger, uint32_t stack, enum stack_ending ending)
{
    const struct model *model = merger->model;
    uint32_t *nodes = merger->nodes[ending == STACK_COMPLETE];
    if (stack && nodes[stack])
        return nodes[stack];
    if (ending != STACK_COMPLETE && !nodes[0])
        nodes[0] = call_tree_child(merger->tree, 0, TRUNCATED_NAME, NULL, false);
    if (!stack)
        return add_frame(merger->tree, model, nodes[0], model->frames.items, false);

    uint32_t id = stack;
    for (; id && !nodes[id]; id = model->stacks.items[id].parent)
        vector_push(&merger->path, id);
    uint32_t node = nodes[id];
    while (merger->path.count) {
        id = merger->path.items[--merger->path.count];
        node = nodes[id] = add_frame(merger->tree, model, node, model_leaf_frame(model, id),
                                     merger->tree->options & TREE_WITH_INLINED);
    }
    return node;
}

// Merges the stacks in the order of their ids, which is nearly that of their first
// use. Unlike walks from each sample, that reads memory in a way that can be fetched ahead.
void stack_merger_add_rows(struct stack_merger *merger, const struct model_samples *rows,
                           const struct id_vector *chosen)
{
    const size_t ahead = 8;
    const struct model *model = merger->model;
    const struct model_stack *stacks = model->stacks.items;
    // A bit for each of the merger's two kinds of stack.
    AUTO_FREE uint8_t *kinds = allocate(model->stacks.count, sizeof(*kinds));
    for (size_t i = 0; i < (chosen ? chosen->count : rows->count); i++) {
        size_t row = chosen ? chosen->items[i] : i;
        kinds[rows->stack[row]] |= 1 << (rows->ending[row] == STACK_COMPLETE);
    }
    for (size_t id = model->stacks.count - 1; id > 0; id--)
        kinds[stacks[id].parent] |= kinds[id];
    const uint32_t *complete = merger->nodes[true];
    for (uint32_t id = 1; id < model->stacks.count; id++) {
        if (id + 2 * ahead < model->stacks.count) {
            __builtin_prefetch(&complete[stacks[id + 2 * ahead].parent]);
            __builtin_prefetch(model_leaf_frame(model, id + 2 * ahead));
            prefetch_child(
                merger->tree, complete[stacks[id + ahead].parent],
                model->functions.items[model_leaf_frame(model, id + ahead)->function].name);
        }
        if (kinds[id] & 1 << true)
            stack_merger_add(merger, id, STACK_COMPLETE);
        if (kinds[id] & 1 << false)
            stack_merger_add(merger, id, STACK_BAD_FRAME);
    }
}

struct ranked_node {
    uint64_t value;
    uint32_t index;
};

static int compare_lightest_first(const void *left, const void *right)
{
    const struct ranked_node *a = left, *b = right;
    return three_way(a->value, b->value) ?: three_way(b->index, a->index);
}

static void link_child(struct call_node *nodes, uint32_t index)
{
    struct call_node *parent = &nodes[nodes[index].parent];
    nodes[index].next_sibling = parent->first_child;
    parent->first_child = index;
}

void call_tree_link_children(struct call_tree *tree)
{
    vector_for_each (node, &tree->nodes)
        node->first_child = 0;
    for (uint32_t index = 1; index < tree->nodes.count; index++)
        link_child(tree->nodes.items, index);
}

// Most nodes have one child, so each node's children are sorted separately.
void call_tree_link_heaviest_first(struct call_tree *tree)
{
    struct call_node *nodes = tree->nodes.items;
    call_tree_link_children(tree);
    AUTO_VECTOR VECTOR(struct ranked_node) ranked = {0};
    vector_for_each (parent, &tree->nodes) {
        ranked.count = 0;
        for (uint32_t child = parent->first_child; child; child = nodes[child].next_sibling)
            vector_push(&ranked, {nodes[child].total.value, child});
        vector_sort(&ranked, compare_lightest_first);
        parent->first_child = 0;
        vector_for_each (entry, &ranked)
            link_child(nodes, entry->index);
    }
}

void call_tree_init(struct call_tree *tree, const struct selection *selection, unsigned options)
{
    const struct model_samples *samples = &selection->model->samples;
    CLEANUP(stack_merger_deinit) struct stack_merger merger;
    stack_merger_init(&merger, tree, selection->model, options);
    stack_merger_add_rows(&merger, samples, &selection->samples);
    // In batches, so that the cache misses of each step overlap.
    uint32_t leaves[256];
    for (size_t first = 0; first < selection->samples.count; first += ARRAY_COUNT(leaves)) {
        const unsigned *batch = selection->samples.items + first;
        size_t count = minimum(selection->samples.count - first, ARRAY_COUNT(leaves));
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&merger.nodes[true][samples->stack[batch[i]]]);
        for (size_t i = 0; i < count; i++) {
            leaves[i] =
                stack_merger_add(&merger, samples->stack[batch[i]], samples->ending[batch[i]]);
            __builtin_prefetch(&tree->nodes.items[leaves[i]].total);
        }
        for (size_t i = 0; i < count; i++)
            weight_add(&tree->nodes.items[leaves[i]].total, selection_weight(selection, batch[i]));
    }
    // So far, each total is the node's own.
    vector_for_each (node, &tree->nodes)
        call_tree_add_self(tree, node, node->total);
    for (size_t index = tree->nodes.count - 1; index > 0; index--) {
        const struct call_node *node = &tree->nodes.items[index];
        weight_add(&tree->nodes.items[node->parent].total, node->total);
    }
    call_tree_link_heaviest_first(tree);
}

void call_tree_deinit(struct call_tree *tree)
{
    vector_deinit(&tree->nodes);
    vector_deinit(&tree->selves);
    id_map_deinit(&tree->later_children);
}

bool *call_tree_find_recursion(const struct call_tree *tree)
{
    bool *is_recursive = allocate(tree->nodes.count, sizeof(*is_recursive));
    AUTO_VECTOR struct text_vector path = {0};         // The functions down to the node, by depth.
    CLEANUP(id_map_deinit) struct id_map depths = {0}; // Of each function's latest outermost call.
    size_t depth = 0;
    for (uint32_t index = 0; (index = call_tree_next(tree, index, true, &depth));) {
        const char *function = *vector_slot(&path, depth) = tree->nodes.items[index].function;
        uint32_t *outermost = id_map_slot(&depths, 0, (uintptr_t)function);
        is_recursive[index] =
            *outermost && *outermost < depth && path.items[*outermost] == function;
        if (!is_recursive[index])
            *outermost = (uint32_t)depth;
    }
    return is_recursive;
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t index, bool descend, size_t *depth)
{
    const struct call_node *nodes = tree->nodes.items;
    if (descend && nodes[index].first_child) {
        ++*depth;
        return nodes[index].first_child;
    }
    for (; index && !nodes[index].next_sibling; index = nodes[index].parent)
        --*depth;
    return nodes[index].next_sibling;
}
