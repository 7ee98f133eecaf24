#include "base/fitted_names.h"

#include "base/numbers.h"
#include "base/text.h"

#define MIN_INDENTED_WIDTH ((size_t)10)

struct fitted_name {
    const char *cell, *name; // `name` is a suffix of `cell`.
    const char *fitted_cell, *fitted_name;
    struct name_differences differences;
};

static void append_characters(struct buffer *out, const char *name, size_t width,
                              const struct name_differences *differences)
{
    append_distinct_name(out, name, width, differences);
}

void fitted_names_deinit(struct fitted_names *names)
{
    string_pool_deinit(&names->cells);
    string_pool_deinit(&names->texts);
    vector_deinit(&names->names);
    *names = (struct fitted_names){0};
}

void fitted_names_add(struct fitted_names *names, const char *cell)
{
    if (string_pool_id(&names->cells, cell) <= names->names.count)
        return;
    cell = *vector_last(&names->cells.texts);
    // Deep in a tree, the indentation starts with a number.
    const char *name = cell + strspn(cell, "0123456789");
    vector_push(&names->names, {cell, *name == ' ' ? name + strspn(name, " ") : cell});
}

static void fold(struct fitted_names *names, struct fitted_name *name, size_t width)
{
    AUTO_VECTOR struct buffer text = {0};
    // The name gets room before its indentation does.
    size_t least = minimum(width, MIN_INDENTED_WIDTH);
    size_t needed = minimum(strlen(name->name), least);
    size_t indentation = minimum((size_t)(name->name - name->cell), width - needed);
    buffer_append(&text, name->cell, indentation);
    (names->append ?: append_characters)(&text, name->name, width - indentation,
                                         &name->differences);
    name->fitted_cell = string_pool_intern(&names->texts, buffer_text(&text));
    name->fitted_name = name->fitted_cell + indentation;
}

static int compare_by_looks(const void *left, const void *right)
{
    const struct fitted_name *const *a = left, *const *b = right;
    return strcmp((*a)->fitted_name, (*b)->fitted_name) ?: strcmp((*a)->name, (*b)->name);
}

// The names are sorted, so the common prefix of the first and the last is common to all.
static void tell_apart(struct fitted_names *names, struct fitted_name **alike, size_t count,
                       size_t width)
{
    const char *first = alike[0]->name, *last = alike[count - 1]->name;
    size_t shared = 0;
    while (first[shared] && first[shared] == last[shared])
        shared++;
    for (size_t i = 0; first[shared] != last[shared] && i < count; i++) {
        alike[i]->differences.offsets[alike[i]->differences.count++] = shared;
        fold(names, alike[i], width);
    }
}

void fitted_names_fold(struct fitted_names *names, size_t width)
{
    AUTO_VECTOR VECTOR(struct fitted_name *) order = {0};
    vector_for_each (name, &names->names) {
        fold(names, name, width);
        vector_push(&order, name);
    }
    for (unsigned round = 0; round < MAX_NAME_DIFFERENCES; round++) {
        vector_sort(&order, compare_by_looks);
        for (size_t start = 0, end = 0; start < order.count; start = end) {
            while (end < order.count &&
                   text_equal(order.items[start]->fitted_name, order.items[end]->fitted_name))
                end++;
            tell_apart(names, order.items + start, end - start, width);
        }
    }
}

const char *fitted_names_get(const struct fitted_names *names, const char *cell)
{
    uint32_t id = string_pool_find(&names->cells, cell);
    return id ? names->names.items[id - 1].fitted_cell : cell;
}
