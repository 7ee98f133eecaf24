// Which compilers had a part in a binary, as the names of its symbols show.
//
// Some languages' symbols are valid names in C: `a__b` may be Ada's `a.b`. They are demangled only
// in a binary that also names that language's runtime. Nothing is searched until a symbol has such
// a form, and then once for each language.
#pragma once

#include "base/bytes.h"
#include "base/id_map.h"

enum language {
    LANGUAGE_ADA,
    LANGUAGE_GCCGO,
    LANGUAGE_HASKELL,
    LANGUAGE_NIM,
    LANGUAGE_OBJECTIVE_C,
    LANGUAGE_OCAML,
};

// A zeroed struct shows no language.
struct language_marks {
    VECTOR(struct bytes) string_tables;
    unsigned searched, found; // A bit for each language.
    struct id_map units;      // Keyed by language and the hash of the unit's name.
};

// `names` are terminated strings, and must outlive `marks`.
void language_marks_add(struct language_marks *marks, struct bytes names);
void language_marks_deinit(struct language_marks *marks);

// In the next two functions, `marks` may be NULL.
bool language_marks_show(struct language_marks *marks, enum language language);
// Whether the binary has that root unit of Ada, or that class of Objective-C. This distinguishes
// their functions from C functions in the same binary.
bool language_marks_have_unit(struct language_marks *marks, enum language language,
                              const char *name, size_t size);

// Returns the length of `parent` in `parent__child__name`.
static inline size_t ada_root_size(const char *path)
{
    const char *end = strstr(path, "__");
    return end ? (size_t)(end - path) : strlen(path);
}
