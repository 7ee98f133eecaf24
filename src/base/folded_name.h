// Shortens a function's name so that the function can still be recognised.
//
// Folding understands the names of C++, Rust, Go, Java and JIT compilers, and takes any other text
// as a name without scopes. Widths count characters, and each part that is left out becomes one
// ellipsis.
#pragma once

#include "base/bytes.h"

#define ELLIPSIS "\u2026"

// Appends at most `width` characters. A longer name loses, only until it fits: its template
// arguments, the longest list first; its parameters; its leading scopes; and last, the end of the
// function's own name. A width of 0 folds every list of arguments or parameters, and cuts nothing.
// Returns the offset, in the bytes that it appended, of the function's own name.
size_t append_folded_name(struct buffer *out, const char *name, size_t width);

#define MAX_NAME_DIFFERENCES 4

// Byte offsets at which a name differs from others that fold to the same text.
struct name_differences {
    size_t offsets[MAX_NAME_DIFFERENCES];
    size_t count;
};

// Like append_folded_name, but the words at the offsets in `differences` stay, unless the
// function's own name needs their room.
size_t append_distinct_name(struct buffer *out, const char *name, size_t width,
                            const struct name_differences *differences);

// Whether `folded` has an ellipsis, and could have been made from `name`.
bool is_folded_from(const char *folded, const char *name);
