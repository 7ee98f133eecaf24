// Sums the waits for each lock, and divides them among the threads that held it.
//
// A holder is identified by the release that woke a waiter, and is charged with the time since the
// previous release.
#pragma once

#include "analysis/path/tally.h"
#include "select/selection.h"

struct wait_sum {
    uint64_t count, ns, max_ns;
};

// The waiting time that is charged to one thread's releases at one stack.
struct blame {
    uint32_t lock;          // An index of the contended locks.
    uint32_t holder, stack; // `holder` is 0 if it was not recorded.
    uint64_t ns;
};

struct contention {
    struct schedule schedule;
    VECTOR(struct wait_sum) waits; // By cause.
    VECTOR(struct blame) blames;
    struct path_tally holding; // The holders' paths, while any of those waits lasted.
    uint64_t parked_ns;
};

// The struct must not be moved after this call.
void contention_init(struct contention *contention, const struct selection *selection);
void contention_deinit(struct contention *contention);
