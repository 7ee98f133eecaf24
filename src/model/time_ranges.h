// A set of times, as ranges.
#pragma once

#include <stdint.h>

#include "base/vector.h"

// Both ends belong to it, as an activity's start and stop belong to the activity.
struct time_range {
    uint64_t first_ns, last_ns;
};

// A zeroed one is empty.
struct time_ranges VECTOR_OF(struct time_range);

// Cheap if it is near the last one in time. They are then to be put in order.
void time_ranges_add(struct time_ranges *ranges, struct time_range range);
// Sorts them, and joins those that overlap. The rest need that.
void time_ranges_put_in_order(struct time_ranges *ranges);

// The index of the first that does not end before `time_ns`, or their count.
size_t time_ranges_find(const struct time_ranges *ranges, uint64_t time_ns);
bool time_ranges_touch(const struct time_ranges *ranges, uint64_t first_ns, uint64_t last_ns);
// Keeps only the times that `other` has too.
void time_ranges_intersect(struct time_ranges *ranges, const struct time_ranges *other);
uint64_t time_ranges_overlap_ns(const struct time_ranges *ranges, uint64_t start_ns,
                                uint64_t end_ns);
