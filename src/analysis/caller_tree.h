// From a function up to its callers.
#pragma once

#include "analysis/call_tree.h"

struct callee {
    const struct id_vector *functions;
    const char
        *module; // If set, only its function counts, and the top-down tree must be by module.
};

// `self` is the part that was spent in the function itself. A sample counts once, from the
// innermost call, however often the function is on its stack.
//
// Deep recursion without a pattern gives a node for each frame of each stack, so the tree is cut at
// `*max_depth`. If that is 0, a depth that bounds the tree's size is chosen and stored there, or
// UINT32_MAX if the tree is whole.
void caller_tree_init(struct call_tree *tree, const struct call_tree *top_down,
                      const struct model *model, struct callee callee, uint32_t *max_depth);
