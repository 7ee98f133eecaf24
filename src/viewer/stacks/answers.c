// The questions about stacks.
#include <xxhash.h>

#include "base/memory.h"
#include "viewer/questions.h"
#include "viewer/stacks/branches.h"

static const char *name_of(const struct branch_tree *tree, uint32_t name)
{
    return name ? tree->names->texts.items[name - 1] : "";
}

// A key depends only on the name, so that a path means the same in any selection and any trace.
static uint32_t key_of(const struct branch_tree *tree, uint32_t name)
{
    const char *text = name_of(tree, name);
    return (uint32_t)XXH3_64bits(text, strlen(text));
}

// Returns the branch's child with that key, or 0.
static uint32_t child_by_key(struct branch_tree *tree, uint32_t index, uint32_t key)
{
    branch_find_children(tree, index);
    const struct branch *parent = &tree->branches.items[index];
    for (uint32_t i = 0; i < parent->child_count; i++)
        if (key_of(tree, tree->branches.items[parent->first_child + i].name) == key)
            return parent->first_child + i;
    return 0;
}

static void put_branch(struct branch_tree *tree, uint32_t index, size_t parent_row, bool is_open,
                       struct table *table)
{
    const struct branch *branch = &tree->branches.items[index];
    table_id(table, "parent", 0, parent_row);
    table_id(table, "key", 0, key_of(tree, branch->name));
    table_text(table, "function", 0, name_of(tree, branch->name));
    table_text(table, "module", 0, branch->module);
    table_boolean(table, "inlined", 0, branch->is_inlined);
    table_real(table, "total", 0, branch_total(tree, branch));
    table_count(table, "self", 0, branch_self(tree, index));
    table_count(table, "count", 0, branch->count);
    table_real(table, "before", 0, branch->sides[0]);
    table_real(table, "after", 0, branch->sides[1]);
    table_boolean(table, "is_open", 0, is_open);
    table_end_row(table);
}

struct listed_branch {
    uint32_t index, depth;
    size_t parent_row;
};

// Adds the table `branches`: the branch at `path` and `count` levels below it, except branches
// lighter than `least`. A row is open if its children follow.
struct error *list_branches(struct question *question, struct answer *answer)
{
    struct branch_tree *tree;
    TRY(find_branch_tree(question, &tree));
    uint32_t start = 0;
    char *rest = question->path ? arena_copy_text(&question->arena, question->path) : NULL;
    for (const char *key; (key = strsep(&rest, "."));)
        if (!(start = child_by_key(tree, start, (uint32_t)strtoull(key, NULL, 10))))
            return NULL;
    struct table *table = answer_add_table(answer, "branches");
    AUTO_VECTOR VECTOR(struct listed_branch) listed = {0};
    vector_push(&listed, {start});
    for (size_t row = 0; row < listed.count; row++) {
        struct listed_branch own = listed.items[row];
        bool is_open = own.depth < question->count;
        put_branch(tree, own.index, own.parent_row, is_open, table);
        if (!is_open)
            continue;
        branch_find_children(tree, own.index);
        const struct branch *branch = &tree->branches.items[own.index];
        for (uint32_t child = branch->first_child;
             child < branch->first_child + branch->child_count &&
             branch_total(tree, &tree->branches.items[child]) >= question->least;
             child++)
            vector_push(&listed, {child, own.depth + 1, row});
    }
    table = answer_add_table(answer, "whole");
    table_count(table, "value", 0, tree->runs.items->outline.profile->whole.value);
    table_end_row(table);
    return NULL;
}

// Adds the table `path`: the keys down to the heaviest call of the function whose key is `item`.
struct error *find_path(struct question *question, struct answer *answer)
{
    struct branch_tree *tree;
    TRY(find_branch_tree(question, &tree));
    if (question->is_upward || question->function || tree->is_comparison)
        return NULL;
    const struct profile *profile = tree->runs.items->outline.profile;
    const struct stack_shape *shape = profile->shape;
    AUTO_VECTOR struct id_vector keys = {0};
    vector_for_each (symbol, &shape->symbols)
        vector_push(&keys, key_of(tree, symbol->name));
    uint32_t heaviest = 0;
    for (uint32_t node = 1; node < shape->count; node++)
        if (*vector_slot(&keys, shape->symbol[node]) == question->item &&
            profile->weights[node].value > (heaviest ? profile->weights[heaviest].value : 0))
            heaviest = node;
    AUTO_VECTOR struct id_vector path = {0};
    for (uint32_t node = heaviest; node; node = shape->parent[node])
        vector_push(&path, *vector_slot(&keys, shape->symbol[node]));
    struct table *table = answer_add_table(answer, "path");
    while (path.count) {
        table_id(table, "key", 0, path.items[--path.count]);
        table_end_row(table);
    }
    return NULL;
}

struct function_time {
    const struct call_symbol *symbol; // The name's first symbol that has a weight.
    bool is_in_one_module, is_inlined;
    struct weight self, total;
};

static int largest_first(const void *left, const void *right)
{
    const struct function_time *a = left, *b = right;
    return three_way(b->total.value, a->total.value) ?: three_way(b->self.value, a->self.value) ?: strcmp(a->symbol->function, b->symbol->function);
}

static void put_function(const struct function_time *time, uint64_t whole, struct table *table)
{
    table_text(table, "module", 0, time->is_in_one_module ? time->symbol->module : NULL);
    table_text(table, "function", 0, time->symbol->function);
    table_boolean(table, "inlined", 0, time->is_inlined);
    table_percent(table, "total_percent", 0, percent_of(time->total.value, whole));
    table_count(table, "total_value", 0, time->total.value);
    table_count(table, "total_samples", 0, time->total.samples);
    table_count(table, "self_value", 0, time->self.value);
    table_count(table, "self_samples", 0, time->self.samples);
    table_end_row(table);
}

// The rows of `report --inclusive`.
struct error *report_inclusive(struct question *question, struct answer *answer)
{
    struct profile *profile;
    TRY(profile_of_question(question, PROFILE_OF_TOTALS, &profile));
    struct stack_shape *shape = profile->shape;
    shape->is_recursive = shape->is_recursive ?: call_tree_find_recursion(&shape->tree);
    AUTO_FREE struct function_time *own = allocate(shape->symbols.count, sizeof(*own));
    for (uint32_t node = 1; node < shape->count; node++) {
        struct weight weight = profile->weights[node];
        if (!weight.rows)
            continue;
        struct function_time *time = &own[shape->symbol[node]];
        time->symbol = &shape->symbols.items[shape->symbol[node]];
        weight_add(&time->self, weight);
        weight_subtract(&own[shape->symbol[shape->parent[node]]].self, weight);
        if (!shape->is_recursive[node])
            weight_add(&time->total, weight);
    }

    AUTO_VECTOR VECTOR(struct function_time) times = {0};
    CLEANUP(id_map_deinit) struct id_map numbers = {0};
    for (size_t i = 0; i < shape->symbols.count; i++) {
        const struct call_symbol *symbol = own[i].symbol;
        if (!symbol || (!symbol->module && text_equal(symbol->function, TRUNCATED_NAME)))
            continue;
        struct function_time *time =
            vector_slot(&times, id_map_number(&numbers, symbol->name, 0) - 1);
        if (!time->symbol)
            *time = (struct function_time){symbol, true, true};
        time->is_in_one_module &= time->symbol->module == symbol->module;
        time->is_inlined &= symbol->is_inlined;
        weight_add(&time->self, own[i].self);
        weight_add(&time->total, own[i].total);
    }
    vector_sort(&times, largest_first);
    struct table *table = answer_add_table(answer, "samples");
    vector_for_each (time, &times)
        put_function(time, profile->whole.value, table);
    profile_release(profile);
    return NULL;
}
