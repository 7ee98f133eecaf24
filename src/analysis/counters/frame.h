// The values of counters at one moment, whether read just now or from a trace.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

struct counter_point {
    const char *path;
    double value;          // NaN for a gap.
    uint32_t id;           // Stands for the path. 0 if the path was asked for, but is not there.
    uint64_t observations; // For an average, 1 plus how many it is of; otherwise 0.
};

// In a mean, an average counts by what it is of, and any other value by the time that it covers.
static inline double counter_weight(uint64_t observations, uint64_t span_ns)
{
    return (double)(observations ? observations - 1 : span_ns ?: 1);
}

struct counter_frame {
    uint64_t time_ns;
    uint64_t span_ns; // Since the one before, or 0 if that is not known.
    VECTOR(struct counter_point) points;
};

// When time zero was.
struct counter_epoch {
    enum {
        EPOCH_UNKNOWN,
        EPOCH_UTC,
        EPOCH_LOCAL, // On a clock whose zone is not known.
    } kind;
    uint64_t ns;               // Since 1970.
    bool is_of_log;            // People know its times by the clock, and not from its start.
    const char *clock_offsets; // The trace's property, or NULL if the log's clock is the epoch's.
};

// What the log's own clock showed at a time of the trace, as if it were UTC: since 1970.
uint64_t counter_clock_ns(struct counter_epoch epoch, uint64_t time_ns);
