// The values of counters at one moment, whether read just now or from a trace.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

struct counter_point {
    const char *path;
    double value;          // NaN for a gap.
    uint32_t id;           // Identifies the path. 0 if the path was asked for but does not exist.
    uint64_t observations; // For an average, 1 plus its number of observations; otherwise 0.
};

// A value's weight in a mean: its number of observations if it is an average, or else its span.
static inline double counter_weight(uint64_t observations, uint64_t span_ns)
{
    return (double)(observations ? observations - 1 : span_ns ?: 1);
}

struct counter_frame {
    uint64_t time_ns;
    uint64_t span_ns; // Time since the previous frame, or 0 if unknown.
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
    bool is_of_log;            // From a counter log, whose times are shown as clock times.
    const char *clock_offsets; // The trace's property, or NULL if the log's clock is the epoch's.
};

// Converts a trace time to the log's own clock, in nanoseconds since 1970 as if that were UTC.
uint64_t counter_clock_ns(struct counter_epoch epoch, uint64_t time_ns);
