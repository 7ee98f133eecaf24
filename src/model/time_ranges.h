// A set of times, as ranges.
#pragma once

#include <stdint.h>

#include "base/vector.h"

// A range includes both its ends, as an activity includes its start and stop.
struct time_range {
    uint64_t first_ns, last_ns;
};

// A zeroed set is empty.
struct time_ranges VECTOR_OF(struct time_range);

// Adds a range, merging it with the last ones if they overlap. Call `time_ranges_put_in_order`
// after the last addition.
void time_ranges_add(struct time_ranges *ranges, struct time_range range);
// Sorts the ranges and merges those that overlap. The functions below require this order.
void time_ranges_put_in_order(struct time_ranges *ranges);

// Returns the index of the first range that does not end before `time_ns`, or the count.
size_t time_ranges_find(const struct time_ranges *ranges, uint64_t time_ns);
bool time_ranges_touch(const struct time_ranges *ranges, uint64_t first_ns, uint64_t last_ns);
// Keeps only the times that `other` has too.
void time_ranges_intersect(struct time_ranges *ranges, const struct time_ranges *other);
uint64_t time_ranges_overlap_ns(const struct time_ranges *ranges, uint64_t start_ns,
                                uint64_t end_ns);
