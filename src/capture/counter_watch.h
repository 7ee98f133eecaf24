// Shows an observer the readings of chosen counters, exactly those that go into the trace.
//
// The readings are picked out on the thread that reads them, and shown on the draining thread.
#pragma once

#include "capture/sender.h"
#include "counters/query.h"

struct watched_reading {
    void *cookie; // What `choose` returned.
    uint64_t time_ns, previous_ns;
    double value;
    bool has_value, spans_interval;
    unsigned pid;
};

struct watched_readings VECTOR_OF(struct watched_reading);

struct counter_choice {
    bool is_made;
    void *cookie;
};

// To initialise, zero the struct and set the first three members.
struct counter_watch {
    // Called once for each counter, on the reading thread. Returns NULL to ignore the counter.
    void *(*choose)(void *context, const struct counter *counter);
    // Called for each chosen reading. May send messages.
    void (*see)(void *context, struct sender *sender, const struct watched_reading *reading);
    void *context;

    VECTOR(struct counter_choice) choices; // By the counter's id.
    uint64_t previous_ns;
};

void counter_watch_deinit(struct counter_watch *watch);

// Appends the readings that are to be shown. `time_ns` is their time in the trace.
void counter_watch_pick(struct counter_watch *watch, const struct counter_collection *collection,
                        uint64_t time_ns, struct watched_readings *ret);
