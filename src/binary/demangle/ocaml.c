// OCaml: `camlOuter__Module__name_STAMP`. From version 5.1, a dot comes before the name.
#include "binary/demangle/demangler.h"

// A value's own name can have two underscores too, but only a module's starts in upper case.
static size_t separator_size(const char *next, const char *part)
{
    if (*next == '.')
        return 1;
    bool borders_module = text_starts_with(next, "__") &&
                          (is_one_of(*part, UPPER_CASE) || is_one_of(next[2], UPPER_CASE));
    return borders_module ? 2 : 0;
}

bool demangle_ocaml(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    if (!text_starts_with(symbol, "caml") || !is_one_of(symbol[4], UPPER_CASE))
        return false;
    const char *module = symbol + strlen("caml"), *part = module;
    for (const char *next = module; *next;) {
        size_t separator = separator_size(next, part);
        if (separator) {
            part = next += separator;
            vector_push(&ret->signature, '.');
        } else if (*next++ != '$') {
            vector_push(&ret->signature, (uint8_t)next[-1]);
        } else if (!take_code_point(&next, 2, &ret->signature)) {
            return false;
        }
    }
    // The stamp tells functions of one name apart, and is all that an anonymous one has.
    const char *stamp = strrchr(part, '_');
    bool drops_stamp = stamp && stamp > part && consists_of(stamp + 1, DIGITS) &&
                       !(text_starts_with(part, "fun_") && stamp == part + strlen("fun"));
    buffer_append(&ret->name, ret->signature.items,
                  ret->signature.count - (drops_stamp ? strlen(stamp) : 0));
    return part != module && language_marks_show(marks, LANGUAGE_OCAML);
}
