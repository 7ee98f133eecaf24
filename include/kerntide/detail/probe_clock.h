// Reads the CPU's counter at the two ends of a region. Not for programs to include or use.
//
// With fences, the region's instructions all start after the first reading and finish before the
// second. Without fences, the CPU overlaps up to a few hundred cycles of them with the readings.
#ifndef KERNTIDE_DETAIL_PROBE_CLOCK_H
#define KERNTIDE_DETAIL_PROBE_CLOCK_H

#include <kerntide/detail/probe_word.h>

#if defined(_MSC_VER)

KT_INLINE_ kt_word kt_read_counter_(int fence_before, int fence_after)
{
    kt_word ticks;
    _ReadWriteBarrier();
#if defined(_M_X64)
    if (fence_before)
        _mm_lfence();
    ticks = __rdtsc();
    if (fence_after)
        _mm_lfence();
#elif defined(_M_ARM64)
    if (fence_before)
        __isb(15);
    ticks = (kt_word)_ReadStatusReg(0x5f02); // CNTVCT_EL0
    if (fence_after)
        __isb(15);
#else
#error "kerntide's probes support x86-64 and arm64; build with -DPERFORMANCE=0 elsewhere"
#endif
    _ReadWriteBarrier();
    return ticks;
}

#else

// Each read is one asm statement, so that no optimisation level puts anything between the fence and
// the read.
#if defined(__x86_64__)
#define KT_FENCE_ "lfence\n\t"
#define KT_READ_(before, after, ticks)                                                             \
    __asm__ __volatile__(before "rdtsc\n\t{shlq $32, %%rdx|shl rdx, 32}\n\t"                       \
                                "{orq %%rdx, %%rax|or rax, rdx}\n\t" after                         \
                         : "=a"(ticks)                                                             \
                         :                                                                         \
                         : "rdx", "cc", "memory")
#elif defined(__aarch64__)
#define KT_FENCE_ "isb\n\t"
#define KT_READ_(before, after, ticks)                                                             \
    __asm__ __volatile__(before "mrs %0, cntvct_el0\n\t" after : "=r"(ticks) : : "memory")
#else
#error "kerntide's probes support x86-64 and arm64; build with -DPERFORMANCE=0 elsewhere"
#endif

KT_INLINE_ kt_word kt_read_counter_(int fence_before, int fence_after)
{
    kt_word ticks;
    if (fence_after)
        KT_READ_(KT_FENCE_, KT_FENCE_, ticks);
    else if (fence_before)
        KT_READ_(KT_FENCE_, "", ticks);
    else
        KT_READ_("", "", ticks);
    return ticks;
}

#endif

// Whether the counter runs at one rate, whatever the CPU's speed and sleep.
static inline int kt_counter_is_invariant_(void)
{
#if defined(_M_X64) && defined(_MSC_VER)
    int registers[4];
    __cpuid(registers, (int)0x80000007);
    return registers[3] >> 8 & 1;
#elif defined(__x86_64__)
    unsigned leaf = 0x80000007, features;
    __asm__ __volatile__("cpuid" : "+a"(leaf), "=d"(features) : : "rbx", "rcx");
    return features >> 8 & 1;
#else
    return 1;
#endif
}

#endif
