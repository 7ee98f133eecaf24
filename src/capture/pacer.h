// Holds repeated work to a share of the draining thread's time: the more CPU time it took, the
// longer until it is due again.
#pragma once

#include "os/clock.h"

// A zeroed pacer is due at once.
struct pacer {
    uint64_t due_ns; // On the clock.
    uint64_t start_cpu_ns, cost_ns;
};

static inline void pacer_begin(struct pacer *pacer)
{
    pacer->start_cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

// Returns the CPU time since `pacer_begin`.
static inline uint64_t pacer_measure(struct pacer *pacer)
{
    return pacer->cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - pacer->start_cpu_ns;
}

// When work of the latest cost is due, if it gets one part in `parts` of the time.
static inline uint64_t pacer_next_ns(const struct pacer *pacer, unsigned parts, uint64_t least_ns)
{
    return clock_now_ns() + maximum(least_ns, pacer->cost_ns * parts);
}

static inline void pacer_end(struct pacer *pacer, unsigned parts, uint64_t least_ns)
{
    pacer_measure(pacer);
    pacer->due_ns = pacer_next_ns(pacer, parts, least_ns);
}
