// Reads all rings as one sequence in order of time.
//
// Order matters because a sample means nothing without the mmap record before it, which may be in
// another CPU's ring. Each round reads the clock first, and takes only records from before then.
// Whatever caused such a record was written earlier still, so it is there to be taken too.
#pragma once

#include <poll.h>

#include "capture/stream.h"

struct merge_input {
    struct stream *stream;
    struct ring *ring;
    uint64_t time; // The time of the ring's oldest record.
};

// To initialise, zero the struct and set `streams`.
struct merge {
    struct stream_set *streams;
    VECTOR(struct merge_input) heap;
    VECTOR(struct pollfd) waited;
    bool busy; // The last round met urgent records, so more are likely.
};

void merge_deinit(struct merge *merge);
// Sleeps until a ring needs reading, `other_fd` is readable, or the time is up. Returns whether
// `other_fd` is readable.
bool merge_wait(struct merge *merge, int other_fd, uint64_t timeout_ns);
bool merge_has_urgent_records(const struct merge *merge);
// Turns the records up to `clock_ns` into messages.
void merge_drain(struct merge *merge, uint64_t clock_ns);
