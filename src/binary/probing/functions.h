// The functions of a binary that a user can ask to have timed, by the names that reports show.
#pragma once

#include "base/arena.h"
#include "binary/binary.h"

struct named_function {
    const char *name;   // For its row: demangled, without parameters or the suffix of a clone.
    const char *symbol; // As the linker has it, without a version or that suffix.
    file_address address;
    uint32_t size;
    bool is_clone;    // The compiler has made it for some callers, perhaps with fewer arguments.
    bool is_resolver; // As a symbol is, if the functions that it chooses from are not known.
    bool is_split;    // Its start is inlined into callers, which call only the rest.
};

struct named_functions VECTOR_OF(struct named_function);

// Appends those that `pattern` names, each address once. An indirect function stands for those that
// its resolver chooses from. The names are in `arena`.
void binary_match_functions(struct binary *binary, const char *pattern, struct arena *arena,
                            struct named_functions *ret);
// Whether `pattern` names the function of that symbol.
bool symbol_matches(struct binary *binary, const char *pattern, const char *symbol);
// Whether it takes a function from another binary whose name is one of `patterns`, which end with
// NULL. A static program takes none, so for it this says whether it has such a function.
bool binary_imports(struct binary *binary, const char *const *patterns);
