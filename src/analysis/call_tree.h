// Stacks merged by function name.
#pragma once

#include "select/selection.h"

// Node 0 is the parent of the roots. A node's index is greater than its parent's.
struct call_node {
    const char *function;
    const char *module; // NULL if the node merges code of several modules, or of none.
    uint32_t parent : 31;
    bool inlined : 1;                   // True only if every merged call was inlined.
    uint32_t first_child, next_sibling; // Heaviest first; 0 for none.
    uint32_t self; // An index of the tree's `selves`, or 0 for no self time, as is usual.
    struct weight total;
};

enum tree_option {
    TREE_WITH_INLINED = 1 << 0,
    // Functions of one name are merged only within a module, and an inlined call only with another.
    TREE_BY_MODULE = 1 << 1,
    // Like TREE_BY_MODULE, but only for unnamed code, which only its module identifies.
    TREE_UNKNOWN_BY_MODULE = 1 << 2,
};

struct call_tree {
    unsigned options;
    VECTOR(struct call_node) nodes;
    struct id_map later_children; // A node's first child is found without hashing.
    VECTOR(struct weight) selves;
};

static inline struct weight call_node_self(const struct call_tree *tree,
                                           const struct call_node *node)
{
    return node->self ? tree->selves.items[node->self] : (struct weight){0};
}

// Maps stacks to nodes of a tree, adding nodes as needed. It sets no weights or child links.
struct stack_merger {
    struct call_tree *tree;
    const struct model *model;
    uint32_t *nodes[2]; // By stack: for those that are truncated, and for those that are complete.
    struct id_vector path;
};

// Initialises `tree` too.
void stack_merger_init(struct stack_merger *merger, struct call_tree *tree,
                       const struct model *model, unsigned options);
void stack_merger_deinit(struct stack_merger *merger);
uint32_t stack_merger_add(struct stack_merger *merger, uint32_t stack, enum stack_ending ending);
// Adds the stacks of the `chosen` rows, or of all rows if NULL. Faster than adding each in turn.
void stack_merger_add_rows(struct stack_merger *merger, const struct model_samples *rows,
                           const struct id_vector *chosen);

// Finds or adds the node for a call from `parent`.
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, const char *function,
                         const char *module, bool inlined);
void call_tree_add_self(struct call_tree *tree, struct call_node *node, struct weight weight);
// These link each node to its children, after which no node can be added. `call_tree_link_children`
// is for a merger's tree, and leaves the children unsorted.
void call_tree_link_children(struct call_tree *tree);
void call_tree_link_heaviest_first(struct call_tree *tree);

// From the roots down. Stacks that did not reach their root hang under [truncated].
void call_tree_init(struct call_tree *tree, const struct selection *selection, unsigned options);
void call_tree_deinit(struct call_tree *tree);

// Returns, for each node, whether an ancestor has the same function. The caller frees the array.
bool *call_tree_find_recursion(const struct call_tree *tree);

// The node after `index` in depth-first order, or 0; start from 0. Keeps `*depth` up to date, which
// is 1 for a root. Passes over the node's children unless `descend` is set.
uint32_t call_tree_next(const struct call_tree *tree, uint32_t index, bool descend, size_t *depth);
