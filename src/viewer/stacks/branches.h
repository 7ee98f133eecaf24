// The tree that a flame graph or a call tree shows: the parts of one or more outlines, merged by
// name.
//
// A branch's children are worked out when they are asked for, so the cost follows what is on the
// screen, and not the size of the trace.
#pragma once

#include "viewer/stacks/outline.h"

struct branch {
    uint32_t name;      // An id in the page's pool of names.
    const char *module; // NULL if the branch merges code of several modules, or of none.
    bool is_inlined;    // True only if every merged call was inlined.
    double sides[2];    // Its total; in a comparison, the means of the old runs and of the new.
    uint64_t count;     // Of samples, waits or events.
    uint32_t first_part, part_count;
    uint32_t first_child, child_count; // Heaviest first. `first_child` is 0 until they are found.
};

struct branch_part {
    uint32_t run, part;
};

struct branch_run {
    struct outline outline;
    bool is_new;
    double scale; // One over the number of runs on its side.
};

struct branch_tree {
    const struct string_pool *names;
    bool is_comparison;
    VECTOR(struct branch_run) runs;
    VECTOR(struct branch) branches; // The first is the root.
    VECTOR(struct branch_part) parts;
    struct id_vector places; // By name, while children are found: 1 plus the index of its branch.
};

// The tree is valid during this question.
MUST_CHECK struct error *find_branch_tree(struct question *question, struct branch_tree **ret);
// May reallocate `tree->branches`.
void branch_find_children(struct branch_tree *tree, uint32_t index);
uint64_t branch_self(struct branch_tree *tree, uint32_t index);

// In a comparison, the mean of both sides, so that code which came or went has a width.
static inline double branch_total(const struct branch_tree *tree, const struct branch *branch)
{
    return (branch->sides[0] + branch->sides[1]) / (1 + tree->is_comparison);
}
