// The parameters of kernel functions, from the BTF of the running kernel and its modules.
#pragma once

#include "base/arena.h"
#include "binary/probing/signature.h"

// To initialise, zero the struct and set `library` to libbpf's handle.
struct kernel_prototypes {
    void *library;
    struct btf *kernel;
};

void kernel_prototypes_deinit(struct kernel_prototypes *prototypes);
// NULL if the kernel's BTF cannot be read.
const struct btf *kernel_prototypes_btf(struct kernel_prototypes *prototypes);
// Returns the function's id, or 0 if BTF lacks it. `module` may be NULL. The names are in `arena`.
uint32_t kernel_prototypes_find(struct kernel_prototypes *prototypes, const char *module,
                                const char *symbol, struct arena *arena,
                                struct declared_values *ret);
