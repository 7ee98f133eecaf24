// Every stack of one source, merged once into a tree that no selection changes.
//
// `report --tree` merges the stacks of its selection. A page cannot do that for each drag, so it
// merges them all, and a selection only puts weights on the nodes. Modules are kept apart here, so
// that a branch has the module and the inlining that its selected stacks have.
#pragma once

#include "analysis/call_tree.h"
#include "viewer/viewed_trace.h"

struct call_symbol {
    const char *function, *module;
    bool is_inlined;
    // Ids in the page's pool of names. `portable_name` stays the same from build to build.
    uint32_t name, portable_name;
};

struct stack_shape {
    struct call_tree tree;
    struct stack_merger merger;
    uint32_t count; // Of nodes.
    // By node. Kept outside the tree, so that passes over all nodes are fast.
    uint32_t *parent, *symbol;
    VECTOR(struct call_symbol) symbols;
    uint32_t *node_of_row; // For each row of the whole trace.
    size_t row_count;
    uint32_t stackless[2];   // The nodes of rows without a stack, as in the merger.
    bool *is_recursive;      // By node, or NULL until it is needed.
    struct ascent *inverted; // The bottom-up tree, or NULL until it is needed.
};

// `stack` must be the stack of some row.
static inline uint32_t shape_node_of(const struct stack_shape *shape, uint32_t stack,
                                     enum stack_ending ending)
{
    bool is_complete = ending == STACK_COMPLETE;
    return stack ? shape->merger.nodes[is_complete][stack] : shape->stackless[is_complete];
}

// Finds the shape of the samples, or with `stacks`, of the waits or events that --source would put
// in their place. The shape lives as long as the trace.
MUST_CHECK struct error *find_stack_shape(struct viewed_trace *trace, struct string_pool *names,
                                          const char *stacks, struct stack_shape **ret);
