// Like a range map, for ranges that come in any number and order: each change takes logarithmic
// time. A zeroed tree is empty.
#pragma once

#include "base/range_map.h"

struct range_tree {
    void *root;
    size_t count;
};

void range_tree_deinit(struct range_tree *tree);
// Replaces whatever `range` covers. An empty range is ignored.
void range_tree_insert(struct range_tree *tree, struct range range);
// NULL if no range holds `address`. Valid until the tree changes.
struct range *range_tree_find(const struct range_tree *tree, uint64_t address);
// In order. `visit` may change a range's value and object.
void range_tree_for_each(const struct range_tree *tree,
                         void (*visit)(void *context, struct range *range), void *context);
// Removes one piece of what lies within `range`, and returns it in `ret`. False if nothing lies
// there.
bool range_tree_take(struct range_tree *tree, struct range range, struct range *ret);
