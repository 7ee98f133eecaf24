// Shows an observer the readings of chosen counters, the very ones that go into the trace.
//
// They are picked out on the thread that reads them, and shown on the draining thread.
#pragma once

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

// Zeroed, with the first three set, it is ready for use.
struct counter_watch {
    // Asked once for each counter, on the reading thread. NULL if it is of no interest.
    void *(*choose)(void *context, const struct counter *counter);
    // It may add messages.
    void (*see)(void *context, struct sender *sender, const struct watched_reading *reading);
    void *context;

    VECTOR(struct counter_choice) choices; // By the counter's id.
    uint64_t previous_ns;
};

void counter_watch_deinit(struct counter_watch *watch);

// Appends the readings that are to be shown. `time_ns` is theirs in the trace.
void counter_watch_pick(struct counter_watch *watch, const struct counter_collection *collection,
                        uint64_t time_ns, struct watched_readings *ret);
