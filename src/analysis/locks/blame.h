// Sums the waits for each lock, and divides them among the threads that held it.
//
// A holder is known by the release that woke a waiter. The time since the release before is its
// own.
#pragma once

#include "analysis/path/tally.h"
#include "select/selection.h"

struct wait_sum {
    uint64_t count, ns, max_ns;
};

// The waiters' time that passed before one thread's releases at one stack.
struct blame {
    uint32_t lock;          // Among the contended locks.
    uint32_t holder, stack; // The first is 0 if it was not recorded.
    uint64_t ns;
};

struct contention {
    struct schedule schedule;
    VECTOR(struct wait_sum) waits; // By cause.
    VECTOR(struct blame) blames;
    struct path_tally holding; // The holders' paths, while any of those waits lasted.
    uint64_t parked_ns;
};

// It must not be moved.
void contention_init(struct contention *contention, const struct selection *selection);
void contention_deinit(struct contention *contention);
