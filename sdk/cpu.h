// The CPU that the calling thread is on.
#pragma once

#include <sched.h>
#include <stddef.h>
#include <stdint.h>

// glibc has exported this symbol since 2.35. The kernel keeps the CPU in the second word of the
// rseq area.
extern const ptrdiff_t __rseq_offset __attribute__((weak));

// Returns the address of the CPU number in the rseq area, or NULL if rseq is not in use.
static inline const volatile uint32_t *kt_cpu_address(void)
{
    if (!&__rseq_offset)
        return NULL;
    const volatile uint32_t *cpu =
        (uint32_t *)((char *)__builtin_thread_pointer() + __rseq_offset) + 1;
    return (int32_t)*cpu >= 0 ? cpu : NULL;
}

static inline uint32_t kt_cpu(void)
{
    const volatile uint32_t *cpu = kt_cpu_address();
    return cpu ? *cpu : (uint32_t)sched_getcpu();
}
