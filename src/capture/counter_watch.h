// Shows an observer the readings of chosen counters, the very ones that go into the trace.
//
// They are picked out on the thread that reads them, and shown on the draining thread.
#pragma once

#include <pthread.h>

#include "capture/sender.h"
#include "counters/query.h"

struct watched_reading {
    void *interest; // What `choose` returned.
    uint64_t time_ns, previous_ns;
    double value;
    bool has_value, spans_interval;
    unsigned pid;
};

struct watched_readings VECTOR_OF(struct watched_reading);

struct counter_choice {
    bool is_made;
    void *interest;
};

// Zeroed, with the first three set and the lock initialised, it is ready for use.
struct counter_watch {
    // Asked once for each counter, on the reading thread. NULL if it is of no interest.
    void *(*choose)(void *context, const struct counter *counter);
    // It may add messages.
    void (*see)(void *context, struct sender *sender, const struct watched_reading *reading);
    void *context;

    VECTOR(struct counter_choice) choices; // By the counter's id.
    uint64_t previous_ns;
    pthread_mutex_t lock;
    struct watched_readings ready;
};

void counter_watch_deinit(struct counter_watch *watch);

// For the collector of counters. Both accept NULL. `start_ns` is time 0, on the clock.
void counter_watch_collect(struct counter_watch *watch, const struct counter_collection *collection,
                           uint64_t start_ns);
void counter_watch_show(struct counter_watch *watch, struct sender *sender);
