// The few types of the running kernel that a BPF object reads, as BTF for libbpf to relocate by.
//
// Reading all the kernel's types would be half the cost of a short recording, so these are cached.
#pragma once

#include "base/bytes.h"

// Returns a file in memory, or -1 if libbpf is to read the kernel's own BTF. `library` is libbpf's
// handle.
int kernel_types_open(void *library, const char *name, struct bytes object_file);
