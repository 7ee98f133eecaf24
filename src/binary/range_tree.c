#include "binary/range_tree.h"

#include <search.h>

#include "base/memory.h"
#include "base/numbers.h"

// Ranges that overlap compare equal. Those in the tree never do.
static int compare(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

void range_tree_deinit(struct range_tree *tree)
{
    tdestroy(tree->root, free);
    *tree = (struct range_tree){0};
}

static struct range *find_overlap(const struct range_tree *tree, struct range range)
{
    struct range **node = tfind(&range, &tree->root, compare);
    return node ? *node : NULL;
}

static void add(struct range_tree *tree, struct range range)
{
    struct range *copy = allocate(1, sizeof(*copy));
    *copy = range;
    if (!tsearch(copy, &tree->root, compare))
        out_of_memory(sizeof(*copy));
    tree->count++;
}

bool range_tree_take(struct range_tree *tree, struct range range, struct range *ret)
{
    struct range *found = range.start < range.end ? find_overlap(tree, range) : NULL;
    if (!found)
        return false;
    struct range old = *found;
    tdelete(found, &tree->root, compare);
    free(found);
    tree->count--;
    if (old.start < range.start)
        add(tree, (struct range){old.start, range.start, old.value, old.object});
    if (old.end > range.end)
        add(tree, (struct range){range.end, old.end, old.value, old.object});
    *ret = (struct range){maximum(old.start, range.start), minimum(old.end, range.end), old.value,
                          old.object};
    return true;
}

void range_tree_insert(struct range_tree *tree, struct range range)
{
    for (struct range old; range_tree_take(tree, range, &old);)
        continue;
    if (range.start < range.end)
        add(tree, range);
}

struct range *range_tree_find(const struct range_tree *tree, uint64_t address)
{
    return address == UINT64_MAX ? NULL : find_overlap(tree, (struct range){address, address + 1});
}

struct visitor {
    void (*visit)(void *context, struct range *range);
    void *context;
};

static void visit_node(const void *node, VISIT which, void *closure)
{
    const struct visitor *visitor = closure;
    if (which == postorder || which == leaf)
        visitor->visit(visitor->context, *(struct range *const *)node);
}

void range_tree_for_each(const struct range_tree *tree,
                         void (*visit)(void *context, struct range *range), void *context)
{
    twalk_r(tree->root, visit_node, &(struct visitor){visit, context});
}
