// Where the programs find the kernel's preempt count, which says whether a CPU is in an interrupt.
//
// arm64 keeps the count in the thread. On x86-64 it is a per-CPU variable, whose address the kernel
// gives to BPF only with CONFIG_KALLSYMS_ALL. But a thread points to its CPU's run queue, which is
// another such variable, and BTF has the distance between the two.
#pragma once

#include <stdint.h>

struct btf;

// The bytes from a run queue to the variable that has the count, or 0 if this kernel does not tell.
// `library` is libbpf's handle. `kernel` may be NULL.
int64_t preempt_count_distance(void *library, const struct btf *kernel);
