// Makes a sampler's ticks irregular, so that they cannot keep step with periodic work.
//
// The kernel's timers and counters have a fixed period. Setting a new one throws away the progress
// towards the next sample, and does not reach the copies that threads have inherited. Pausing has
// neither fault. So there are several pairs of events, which take turns of a random length. The two
// rates of a pair are drawn at random, and add up to the one that was asked for. Every sample thus
// stands for the same time, however the turns fall, and even if the recorder stalls.
#pragma once

#include "capture/collectors/sampler.h"

#define MAX_ROTATED_EVENTS 8
// The events' rates lie within this fraction of their mean.
#define ROTATION_SPREAD 0.4

struct rotated_event {
    uint64_t period; // As the samples report it. No two events have the same.
    size_t first;    // Its first index among the stream's events. It ends at the next one's.
};

struct rotation {
    struct sampler sampler;
    struct rotated_event events[MAX_ROTATED_EVENTS + 1];
    unsigned count;
    unsigned together;           // How many run at a time.
    unsigned current;            // The first of the running events.
    uint64_t started_ns, due_ns; // On the clock.
    uint64_t cost_ns;            // The recent cost of changing turns.
    uint64_t turns;
};

// Adds `count` events on each ring of the open sampler; `count` is even, or 1. `by_ring` has their
// attributes, and `period` would give one event the sampler's rate. Hardware events run one at a
// time, so as to take one counter, and so have that rate only on average.
MUST_CHECK struct error *rotation_add_events(struct rotation *rotation, unsigned count,
                                             uint64_t period,
                                             const struct perf_event_attr *by_ring);
// Advances timers on whole CPUs into their periods. A timer that started afresh would take half a
// sample too few.
void rotation_stagger(struct rotation *rotation);

// These do nothing to a zeroed rotation.
void rotation_start(struct rotation *rotation);
void rotation_poll(struct rotation *rotation, uint64_t clock_ns);

static inline uint64_t rotation_deadline_ns(const struct rotation *rotation)
{
    return rotation->due_ns ?: UINT64_MAX;
}
