#include "render/text_names.h"

#include "base/numbers.h"
#include "base/text.h"
#include "render/escape.h"

// Among other words, a name is not folded to less than this.
#define MIN_NAME_WIDTH ((size_t)20)
#define CALLER_SEPARATOR " < "

struct fitted_name {
    const char *cell, *name; // The second is the end of the first.
    const char *fitted_cell, *fitted_name;
    struct name_differences differences;
};

bool column_holds_functions(const struct column *column)
{
    return text_equal(column->name, "function") || text_ends_with(column->name, "_function");
}

// Some characters take two columns, so it may take several tries.
static void append_name(struct buffer *out, const char *name, size_t width,
                        const struct name_differences *differences)
{
    size_t start = out->count;
    for (size_t characters = width = width ?: 1;; characters--) {
        out->count = start;
        append_distinct_name(out, name, characters, differences);
        if (characters == 1 || display_width(buffer_text(out) + start) <= width)
            return;
    }
}

static void append_name_of_size(struct buffer *out, const char *start, size_t size, size_t width)
{
    AUTO_FREE char *name = text_format("%.*s", (int)size, start);
    append_name(out, name, width, &(struct name_differences){0});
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
    // The name comes before its place in the tree.
    size_t least = minimum(width, MIN_NAME_WIDTH / 2);
    size_t needed = minimum(display_width(name->name), least);
    size_t indentation = minimum((size_t)(name->name - name->cell), width - needed);
    buffer_append(&text, name->cell, indentation);
    append_name(&text, name->name, width - indentation, &name->differences);
    name->fitted_cell = string_pool_intern(&names->texts, buffer_text(&text));
    name->fitted_name = name->fitted_cell + indentation;
}

static int compare_by_looks(const void *left, const void *right)
{
    const struct fitted_name *const *a = left, *const *b = right;
    return strcmp((*a)->fitted_name, (*b)->fitted_name) ?: strcmp((*a)->name, (*b)->name);
}

// Of names in order, the first and the last share only what all do.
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

void append_fitted_callers(struct buffer *out, const char *text, size_t width)
{
    size_t start = out->count;
    for (size_t each = width;; each--) {
        out->count = start;
        const char *name = text;
        for (const char *end; (end = strstr(name, CALLER_SEPARATOR));
             name = end + strlen(CALLER_SEPARATOR)) {
            append_name_of_size(out, name, (size_t)(end - name), each);
            buffer_append_text(out, CALLER_SEPARATOR);
        }
        append_name_of_size(out, name, strlen(name), each);
        if (each <= MIN_NAME_WIDTH || display_width(buffer_text(out) + start) <= width)
            return;
    }
}

void append_fitted_instruction(struct buffer *out, const char *text, size_t width)
{
    const char *callee = text_ends_with(text, ">") ? strstr(text, " <") : NULL;
    if (!callee) {
        buffer_append_text(out, text);
        return;
    }
    // The callee's name says more than its address.
    size_t size = (size_t)(callee - text), around = strlen(" <>");
    const char *address = memrchr(text, ' ', size);
    if (address && size + around + minimum(strlen(callee) - around, 2 * MIN_NAME_WIDTH) > width)
        size = (size_t)(address - text);
    buffer_printf(out, "%.*s <", (int)size, text);
    append_name_of_size(out, callee + strlen(" <"), strlen(callee) - around,
                        width - minimum(width, size + around));
    buffer_append_text(out, ">");
}

void append_fitted_title(struct buffer *out, const char *text, size_t name_size, size_t width)
{
    size_t room = width - minimum(width, display_width(text + name_size));
    // If the line must wrap, the name may as well have one to itself.
    append_name_of_size(out, text, name_size, room < MIN_NAME_WIDTH ? width : room);
    buffer_append_text(out, text + name_size);
}
