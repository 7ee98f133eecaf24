// GNAT: `package__child__name`, then `__2` for an overload. Upper case is the compiler's own.
#include "binary/demangle/demangler.h"
#include "binary/demangle/libiberty.h"

#define MAIN_PREFIX "_ada_"

// Handles what libiberty does not know: letters beyond ASCII, and subprograms that the compiler
// made.
static void append_path(const char *path, struct buffer *out)
{
    for (const char *next = path; *next;) {
        size_t letters = text_starts_with(next, "WW") ? 2 : is_one_of(*next, "UW");
        const char *hex = next + letters;
        if (letters && take_code_point(&hex, *next == 'U' ? 2 : 4 * letters, out)) {
            next = hex;
        } else if (text_starts_with(next, "__")) {
            vector_push(out, '.');
            next += 2;
        } else {
            vector_push(out, (uint8_t)*next++);
        }
    }
}

// The digits that number an overload, or NULL.
static const char *find_overload(const char *path)
{
    for (const char *next = path; (next = strstr(next, "__"));)
        if (is_one_of(*(next += 2), DIGITS))
            return next;
    return NULL;
}

bool demangle_ada(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    bool is_main = text_starts_with(symbol, MAIN_PREFIX);
    const char *start = symbol + (is_main ? strlen(MAIN_PREFIX) : 0);
    if (!is_one_of(*start, LOWER_CASE) || (!is_main && !strstr(start, "__")))
        return false;
    AUTO_FREE char *path = without_suffix(start);
    if (!language_marks_have_unit(marks, LANGUAGE_ADA, path, ada_root_size(path)))
        return false;
    // libiberty writes past its buffer for a name with several stream attributes, which have an S.
    AUTO_FREE char *known = strchr(path, 'S') ? NULL : ada_demangle(path, 0);
    if (!known || *known == '<') {
        append_path(path, &ret->name);
        return true;
    }
    buffer_append_text(&ret->name, known);
    const char *overload = find_overload(path);
    if (overload)
        buffer_printf(&ret->signature, "%s#%.*s", known, (int)strspn(overload, DIGITS "_"),
                      overload);
    return true;
}
