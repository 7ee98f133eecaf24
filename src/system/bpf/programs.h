// The programs and maps of a BPF object file, loaded into the kernel by libbpf.
#pragma once

#include "base/bytes.h"
#include "base/cleanup.h"

struct bpf_programs;

// The programs that are `unused`, a list that ends with NULL, are left out. `name` and
// `object_file` are not copied.
MUST_CHECK struct error *bpf_programs_create(const char *name, struct bytes object_file,
                                             const char *const *unused, struct bpf_programs **ret);
// Loads the `wanted` programs of the same object file, which share the maps of the `first`.
MUST_CHECK struct error *bpf_programs_create_more(const struct bpf_programs *first,
                                                  const char *const *wanted,
                                                  struct bpf_programs **ret);
void bpf_programs_destroy(struct bpf_programs *programs);
DEFINE_DESTROYP(bpf_programs)

// The descriptor of a program, or of a map, which stays open as long as `programs` lives.
int bpf_programs_find(const struct bpf_programs *programs, const char *name);
int bpf_programs_map(const struct bpf_programs *programs, const char *name);
// Maps the value of a one-element array map into our memory. The caller unmaps it.
MUST_CHECK struct error *bpf_programs_share(const struct bpf_programs *programs, const char *name,
                                            size_t size, void **ret);
// Runs a raw tracepoint's program once, on this thread.
MUST_CHECK struct error *bpf_programs_run(const struct bpf_programs *programs, const char *name);
// Attaches a program to a tracepoint, named without its subsystem, for as long as the descriptor is
// open. Returns that, or -1 and sets errno.
int bpf_programs_attach_raw(const struct bpf_programs *programs, const char *name,
                            const char *event);
// Loads a copy of a program for fentry or fexit, for the kernel function that has this id in BTF.
// Returns its descriptor, or -1 and sets errno.
int bpf_programs_copy_for(const struct bpf_programs *programs, const char *name, bool at_exit,
                          uint32_t btf_id);
// The handle of libbpf.
void *bpf_programs_library(const struct bpf_programs *programs);

// NULL if this user can use BPF, the library is installed, and the kernel describes its types to
// it.
MUST_CHECK struct error *bpf_programs_check_support(void);
// Like bpf_programs_check_support, and also checks that a program may read a user stack from an
// interrupt.
MUST_CHECK struct error *bpf_check_stack_copies(void);
