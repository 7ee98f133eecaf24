// Turns a trace's times into a jitdump's, which are CLOCK_MONOTONIC or the CPU's counter.
#pragma once

#include "binary/jitdump.h"

// To initialise, zero the struct and set `start_ns`.
struct jitdump_clock {
    const uint64_t *start_ns; // The trace's time 0, on its clock.
    // The three clocks at one moment. They drift apart, so they are read again and again.
    uint64_t trace_ns, monotonic_ns, ticks;
    uint64_t ticks_per_second; // 0 until it is needed.
};

// Applies `dump` up to `time_ns` in the trace, as jitdump_advance does.
size_t jitdump_clock_advance(struct jitdump_clock *clock, struct jitdump *dump, uint64_t time_ns);
