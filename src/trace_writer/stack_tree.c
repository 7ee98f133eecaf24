#include "trace_writer/stack_tree.h"

void stack_tree_deinit(struct stack_tree *tree)
{
    vector_deinit(&tree->first_children);
    id_map_deinit(&tree->other_children);
    vector_deinit(&tree->last);
}

void stack_tree_clear(struct stack_tree *tree)
{
    tree->first_children.count = tree->last.count = tree->count = 0;
    id_map_deinit(&tree->other_children);
}

static uint32_t child_of(struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
    struct stack_level *first = vector_slot(&tree->first_children, parent);
    if (!first->stack)
        first->frame = frame;
    uint32_t *id =
        first->frame == frame ? &first->stack : id_map_slot(&tree->other_children, parent, frame);
    if (!*id) {
        *id = ++tree->count;
        trace_write(tree->writer, TRACE_STACKS, &(struct trace_stack){*id, parent, frame});
    }
    return *id;
}

uint32_t stack_tree_intern(struct stack_tree *tree, const struct id_vector *frames)
{
    size_t count = frames->count, shared = 0;
    while (shared < count && shared < tree->last.count &&
           tree->last.items[shared].frame == frames->items[count - 1 - shared])
        shared++;
    tree->last.count = shared;

    uint32_t stack = shared ? vector_last(&tree->last)->stack : 0;
    for (size_t depth = shared; depth < count; depth++) {
        uint32_t frame = frames->items[count - 1 - depth];
        stack = child_of(tree, stack, frame);
        vector_push(&tree->last, {frame, stack});
    }
    return stack;
}

uint32_t stack_tree_extend(struct stack_tree *tree, uint32_t outer, const struct id_vector *frames)
{
    if (!outer)
        return stack_tree_intern(tree, frames);
    for (size_t i = frames->count; i-- > 0;)
        outer = child_of(tree, outer, frames->items[i]);
    return outer;
}

uint32_t stack_tree_add(struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
    return child_of(tree, parent, frame);
}

uint32_t stack_tree_find(const struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
    if (parent >= tree->first_children.count)
        return 0;
    const struct stack_level *first = &tree->first_children.items[parent];
    return first->frame == frame ? first->stack : id_map_get(&tree->other_children, parent, frame);
}

void stack_tree_prefetch(const struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
    if (parent < tree->first_children.count)
        __builtin_prefetch(&tree->first_children.items[parent]);
    id_map_prefetch(&tree->other_children, parent, frame);
}
