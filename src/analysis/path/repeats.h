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
    size_t skip;    // 0 until it is walked. Then it and the `skip` - 1 before it have all been.
    int64_t change; // How many more repeats it has than the interval before it.
};

// Those of one lock, as one of the contended locks.
struct lock_repeats {
    uint32_t lock, contended;
    VECTOR(struct repeated_interval) intervals;
};

// A zeroed one is empty.
struct repeats {
    VECTOR(struct lock_repeats) locks;
    struct id_map numbers;
};

void repeats_deinit(struct repeats *repeats);

// A path is at the end of interval `last`, and waits through all those after `before_first`. If
// `last` has been walked, this counts a repeat of it and of the walked ones just before it, and
// returns the latest interval that it has not counted. If not, it returns `last`, which the caller
// must then walk.
size_t repeats_skip(struct repeats *repeats, uint32_t lock, uint32_t contended, size_t before_first,
                    size_t last);
