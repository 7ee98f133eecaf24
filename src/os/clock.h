// The one clock. Every time in a trace is read from it, by us or by the kernel.
#pragma once

#include <time.h>

#include "base/numbers.h"

// Unlike CLOCK_MONOTONIC this clock is never slewed, so it stays a linear function of the cycle
// counter.
#define TRACE_CLOCK CLOCK_MONOTONIC_RAW

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec timespec_from_ns(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static inline uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

static inline uint64_t clock_now_ns(void)
{
    return clock_read_ns(TRACE_CLOCK);
}
