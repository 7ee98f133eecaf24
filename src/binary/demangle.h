// Turns a linker's name for a function into the programmer's. Each language is a file in demangle/.
#pragma once

#include "binary/demangle/language_marks.h"

// A longer symbol stays as it is, and so does one whose name would be longer.
#define MAX_MANGLED_SIZE 8192
#define MAX_DEMANGLED_SIZE 65536

struct function_name {
    char *name;      // Without parameters or a symbol version: `geometry::area`.
    char *signature; // `geometry::area(Circle const&)`, or NULL if that says no more.
};

// `marks` belong to the symbol's binary. With NULL, only a symbol whose form shows its language is
// demangled.
void function_name_init(struct function_name *name, const char *symbol,
                        struct language_marks *marks);
void function_name_deinit(struct function_name *name);
// Whether the symbol's form shows its language, so that it says more than a name in the source.
bool is_mangled(const char *symbol);
