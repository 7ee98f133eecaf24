// Ticks at whole multiples of an interval from a start, however long the work between them takes.
#pragma once

#include <time.h>

#include "base/numbers.h"
#include "os/clock.h"

struct cadence {
    uint64_t start_ns, interval_ns;
    uint64_t tick;   // The number of the next tick, less 1.
    uint64_t missed; // The ticks that were skipped.
};

static inline uint64_t cadence_next_ns(const struct cadence *cadence)
{
    return cadence->start_ns + (cadence->tick + 1) * cadence->interval_ns;
}

// Call this after the work of a tick that began at `time_ns`. If that was very late, ticks are
// skipped and not made up, as a rate over a sliver of time would be a spike.
static inline void cadence_advance(struct cadence *cadence, uint64_t time_ns)
{
    uint64_t nearest =
        (time_ns - cadence->start_ns + cadence->interval_ns / 2) / cadence->interval_ns;
    uint64_t tick = maximum(nearest, cadence->tick + 1);
    cadence->missed += tick - cadence->tick - 1;
    cadence->tick = tick;
}

// How long it is until the next tick.
static inline struct timespec cadence_wait(const struct cadence *cadence, uint64_t now_ns)
{
    uint64_t left_ns = cadence_next_ns(cadence) - minimum(now_ns, cadence_next_ns(cadence));
    return timespec_from_ns(left_ns);
}
