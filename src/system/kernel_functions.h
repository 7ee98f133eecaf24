// The functions of the kernel and its modules that can be probed.
#pragma once

#include "base/arena.h"
#include "base/vector.h"

#define KERNEL_NAME "kernel"

struct kernel_function {
    const char *module; // NULL for the kernel itself.
    const char *symbol;
    const char *name; // Without a compiler's suffix, such as .isra.0.
};

struct kernel_functions VECTOR_OF(struct kernel_function);

// Appends the functions that `pattern` names, each once. `module` is KERNEL_NAME, a pattern of
// modules, or NULL for all. Without the right to ask tracefs, the list may include functions that
// cannot be probed.
void kernel_functions_match(const char *module, const char *pattern, struct arena *arena,
                            struct kernel_functions *ret);
// Whether a symbol or a module can have that name.
bool is_kernel_identifier(const char *text);
bool kernel_module_is_loaded(const char *module);
// Such as "e1000e" for "[e1000e]" or "e1000e.ko". The caller frees it.
char *kernel_module_name(const char *typed);
