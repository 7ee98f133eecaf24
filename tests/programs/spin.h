// Uses up a known amount of CPU time, however loaded the machine is.
#pragma once

#include <time.h>

// Keeps a function whole, under its own name, and apart from others with the same code.
#ifdef __clang__
#define DISTINCT __attribute__((noinline))
#else
#define DISTINCT __attribute__((noipa))
#endif

static inline long thread_cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

// Runs the statement that follows until the thread has used this much CPU time.
#define FOR_CPU_US(us) for (long end_us = thread_cpu_us() + (us); thread_cpu_us() < end_us;)
#define FOR_CPU_MS(ms) FOR_CPU_US((ms)*1000L)

// Two instructions a turn, until operand 0 is zero.
#ifdef __aarch64__
#define COUNT_DOWN "1: subs %0, %0, 1; b.ne 1b"
#else
#define COUNT_DOWN "1: dec %0; jnz 1b"
#endif

// A macro, so that the time belongs to the function and the line that use it.
#define SPIN(ms) SPIN_US((ms)*1000L)
#define SPIN_US(us)                                                                                \
    FOR_CPU_US(us)                                                                                 \
    {                                                                                              \
        long turns = 100000;                                                                       \
        __asm__ volatile(COUNT_DOWN : "+r"(turns) : : "cc");                                       \
    }
