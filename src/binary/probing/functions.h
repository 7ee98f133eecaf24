// The functions of a binary that a user can ask to have timed, by the names that reports show.
#pragma once

#include "base/arena.h"
#include "binary/binary.h"

struct named_function {
    const char *name;   // For display: demangled, without parameters or the suffix of a clone.
    const char *symbol; // As the linker has it, without a version or that suffix.
    file_address address;
    uint32_t size;
    // A copy that the compiler specialised for some callers, perhaps with fewer arguments.
    bool is_clone;
    bool is_resolver; // An ifunc resolver whose candidate functions are not known.
    bool is_split;    // Its start is inlined into callers, which call only the rest.
};

struct named_functions VECTOR_OF(struct named_function);

// Appends the functions that `pattern` names, each address once. An indirect function stands for
// those that its resolver chooses from. The names are in `arena`.
void binary_match_functions(struct binary *binary, const char *pattern, struct arena *arena,
                            struct named_functions *ret);
// Whether `pattern` names the function of that symbol.
bool symbol_matches(struct binary *binary, const char *pattern, const char *symbol);
// Whether the binary imports a function that matches one of `patterns`, a NULL-terminated list. For
// a static program, whether it contains such a function.
bool binary_imports(struct binary *binary, const char *const *patterns);
