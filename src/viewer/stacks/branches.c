#include "viewer/stacks/branches.h"

#include "base/memory.h"

// Enough for the call tree, and for the callers and callees beside it.
#define KEPT_TREES 3

static void tree_destroy(void *value)
{
    struct branch_tree *tree = value;
    vector_for_each (run, &tree->runs)
        outline_deinit(&run->outline);
    vector_deinit(&tree->runs);
    vector_deinit(&tree->branches);
    vector_deinit(&tree->parts);
    vector_deinit(&tree->places);
    free(tree);
}

static const struct call_symbol *symbol_of(const struct branch_tree *tree, struct branch_part part)
{
    return outline_symbol(&tree->runs.items[part.run].outline, part.part);
}

static uint32_t name_of(const struct branch_tree *tree, struct branch_part part)
{
    const struct call_symbol *symbol = symbol_of(tree, part);
    return tree->is_comparison ? symbol->portable_name : symbol->name;
}

// Each run has its own copy of a module's name.
static bool is_same_module(const char *a, const char *b)
{
    return a == b || (a && b && text_equal(a, b));
}

static void add_part(struct branch_tree *tree, struct branch *branch, struct branch_part part)
{
    struct branch_run *run = &tree->runs.items[part.run];
    const struct call_symbol *symbol = symbol_of(tree, part);
    if (!branch->part_count++)
        *branch = (struct branch){name_of(tree, part), symbol->module, true, .part_count = 1};
    branch->module = is_same_module(branch->module, symbol->module) ? branch->module : NULL;
    branch->is_inlined &= symbol->is_inlined;
    struct weight total = outline_total(&run->outline, part.part);
    branch->sides[run->is_new] += run->scale * (double)total.value;
    branch->count += total.samples;
}

static void plant_root(struct branch_tree *tree)
{
    struct branch root = {0};
    for (uint32_t run = 0; run < tree->runs.count; run++) {
        vector_for_each (part, &tree->runs.items[run].outline.roots) {
            vector_push(&tree->parts, {run, *part});
            add_part(tree, &root, *vector_last(&tree->parts));
        }
    }
    vector_push(&tree->branches, root);
}

static struct error *add_runs(struct branch_tree *tree, struct question *question)
{
    struct outline_request request = {question->is_upward, question->function, question->module};
    struct profile *profile;
    if (!tree->is_comparison) {
        TRY(profile_of_question(question, outline_needs(request), &profile));
        vector_push(&tree->runs, {.scale = 1});
        outline_init(&vector_last(&tree->runs)->outline, profile, request);
    }
    const struct id_vector *sides[] = {&question->old_traces, &question->new_traces};
    for (size_t side = 0; side < ARRAY_COUNT(sides); side++) {
        vector_for_each (number, sides[side]) {
            TRY(profile_of_run(question->traces, *number, outline_needs(request), &profile));
            vector_push(&tree->runs, {.is_new = side, 1 / (double)sides[side]->count});
            outline_init(&vector_last(&tree->runs)->outline, profile, request);
        }
    }
    return NULL;
}

struct error *find_branch_tree(struct question *question, struct branch_tree **ret)
{
    struct cache *trees = &question->traces->trees;
    if ((*ret = cache_find(trees, question->key)))
        return NULL;
    cache_make_room(trees, KEPT_TREES);
    struct branch_tree *tree = allocate(1, sizeof(*tree));
    tree->names = &question->traces->names;
    tree->is_comparison = question->old_traces.count || question->new_traces.count;
    struct error *err = add_runs(tree, question);
    if (err) {
        tree_destroy(tree);
        return err;
    }
    plant_root(tree);
    *ret = cache_add(trees, question->key, tree, tree_destroy);
    return NULL;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    return three_way(b->sides[0] + b->sides[1], a->sides[0] + a->sides[1])
               ?: three_way(a->name, b->name);
}

void branch_find_children(struct branch_tree *tree, uint32_t index)
{
    struct branch parent = tree->branches.items[index];
    if (parent.first_child)
        return;
    uint32_t first = (uint32_t)tree->branches.count;
    AUTO_VECTOR VECTOR(struct branch_part) found = {0};
    AUTO_VECTOR struct id_vector parts = {0};
    for (uint32_t i = 0; i < parent.part_count; i++) {
        struct branch_part own = tree->parts.items[parent.first_part + i];
        parts.count = 0;
        outline_children(&tree->runs.items[own.run].outline, own.part, &parts);
        vector_for_each (part, &parts)
            vector_push(&found, {own.run, *part});
    }
    vector_for_each (part, &found) {
        unsigned *place = vector_slot(&tree->places, name_of(tree, *part));
        *place = *place ?: (unsigned)tree->branches.count + 1;
        add_part(tree, vector_slot(&tree->branches, *place - 1), *part);
    }

    // Each child's parts are put side by side, from its last backwards.
    struct branch *children = &tree->branches.items[first];
    uint32_t count = (uint32_t)tree->branches.count - first;
    vector_reserve(&tree->parts, tree->parts.count + found.count);
    for (uint32_t i = 0; i < count; i++)
        children[i].first_part = (uint32_t)(tree->parts.count += children[i].part_count);
    vector_for_each (part, &found) {
        struct branch *child = &tree->branches.items[tree->places.items[name_of(tree, *part)] - 1];
        tree->parts.items[--child->first_part] = *part;
    }
    for (uint32_t i = 0; i < count; i++)
        tree->places.items[children[i].name] = 0;
    qsort(children, count, sizeof(*children), heaviest_first);
    tree->branches.items[index].first_child = first;
    tree->branches.items[index].child_count = count;
}

uint64_t branch_self(struct branch_tree *tree, uint32_t index)
{
    const struct branch *branch = &tree->branches.items[index];
    uint64_t self = 0;
    for (uint32_t i = 0; !tree->is_comparison && i < branch->part_count; i++) {
        struct branch_part part = tree->parts.items[branch->first_part + i];
        self += outline_self(&tree->runs.items[part.run].outline, part.part).value;
    }
    return self;
}
