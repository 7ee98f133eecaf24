// Counts how often the paths of a sum pass through each interval between two releases of a lock.
//
// In a convoy, every waiter waits through the same intervals. Each interval is walked the first
// time that a path reaches it. Later paths only count it, and skip a whole run of such intervals at
// once.
#pragma once

#include "base/id_map.h"
#include "base/vector.h"

// Interval N ends with release N, and so there is no interval 0.
struct repeated_interval {
    size_t skip;    // 0 until walked. Then this and the `skip` - 1 intervals before it are walked.
    int64_t change; // How many more repeats it has than the interval before it.
};

// The intervals of one lock, for one of the contended locks that it is reported as.
struct lock_repeats {
    uint32_t lock, contended;
    VECTOR(struct repeated_interval) intervals;
};

// A zeroed struct is empty.
struct repeats {
    VECTOR(struct lock_repeats) locks;
    struct id_map numbers;
};

void repeats_deinit(struct repeats *repeats);

// Call when a path is at the end of interval `last` and waits through every interval after
// `before_first`. If `last` has been walked, counts a repeat of it and of the walked intervals just
// before it, and returns the latest interval not counted. Otherwise returns `last`, which the
// caller must then walk.
size_t repeats_skip(struct repeats *repeats, uint32_t lock, uint32_t contended, size_t before_first,
                    size_t last);
