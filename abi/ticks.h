// The CPU's counter, which programs stamp their events with.
#pragma once

#include <stdint.h>
#include <time.h>

// Reads the counter, without ordering against nearby instructions.
static inline uint64_t kt_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
#error "kerntide supports x86-64 and arm64"
#endif
}

// Reads the counter after every earlier instruction has finished.
static inline uint64_t kt_ticks_ordered(void)
{
#ifdef __x86_64__
    __asm__ volatile("lfence" ::: "memory");
#else
    __asm__ volatile("isb" ::: "memory");
#endif
    return kt_ticks();
}

// The counter and CLOCK_MONOTONIC_RAW at one moment.
struct kt_clock_reading {
    uint64_t ticks, clock_ns;
};

// Reads the clock between two readings of the counter, several times, and keeps the narrowest.
static inline struct kt_clock_reading kt_read_clocks(void)
{
    struct kt_clock_reading best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 5; i++) {
        struct timespec now;
        uint64_t before = kt_ticks_ordered();
        clock_gettime(CLOCK_MONOTONIC_RAW, &now);
        uint64_t width = kt_ticks_ordered() - before;
        if (width > narrowest)
            continue;
        narrowest = width;
        best.ticks = before + width / 2;
        best.clock_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    }
    return best;
}

// Takes 2 ms, and is accurate to about 10 parts per million.
static inline uint64_t kt_measure_ticks_per_second(void)
{
    struct kt_clock_reading first = kt_read_clocks(), last;
    do
        last = kt_read_clocks();
    while (last.clock_ns - first.clock_ns < 2000000);
    return (uint64_t)((unsigned __int128)(last.ticks - first.ticks) * 1000000000 /
                      (last.clock_ns - first.clock_ns));
}

static inline uint64_t kt_system_clock_hz(void)
{
    struct timespec step = {0};
    clock_getres(CLOCK_MONOTONIC_RAW, &step);
    return step.tv_nsec ? 1000000000 / (uint64_t)step.tv_nsec : 1;
}
