// Stores each distinct stack once, as a path in the tree of all stacks.
#pragma once

#include "base/id_map.h"
#include "trace_writer/writer.h"

struct stack_level {
    uint32_t frame, stack;
};

// Zeroed, with `writer` set, it is empty.
struct stack_tree {
    struct trace_writer *writer;
    uint32_t count;
    // Most nodes have one child, which was made just after them. Keeping that child beside its
    // parent spares a cache miss for each frame, which was most of the cost.
    VECTOR(struct stack_level) first_children; // By parent.
    struct id_map other_children;
    // The last stack, root first. The next one usually shares most of it.
    VECTOR(struct stack_level) last;
};

void stack_tree_deinit(struct stack_tree *tree);
// Empties the tree, but keeps the memory that it will soon need again.
void stack_tree_clear(struct stack_tree *tree);
// The id of the stack of `frames`, which run from the leaf. New nodes are written to the trace.
uint32_t stack_tree_intern(struct stack_tree *tree, const struct id_vector *frames);
// Returns the stack of `frames` when they are called from the stack `outer`.
uint32_t stack_tree_extend(struct stack_tree *tree, uint32_t outer, const struct id_vector *frames);
// Returns the stack of one frame that is called from the stack `parent`.
uint32_t stack_tree_add(struct stack_tree *tree, uint32_t parent, uint32_t frame);
// The stack that `frame` adds to `parent`, or 0 if there is none yet.
uint32_t stack_tree_find(const struct stack_tree *tree, uint32_t parent, uint32_t frame);
// For a frame that will soon be added to `parent`.
void stack_tree_prefetch(const struct stack_tree *tree, uint32_t parent, uint32_t frame);
