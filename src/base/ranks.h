// Exact percentiles, without sorting.
#pragma once

#include <stddef.h>
#include <stdint.h>

// For each of `percents`, which ascend, the value of nearest rank: the least that so many percent
// of the values do not exceed. It takes linear time, and reorders the values. Without any, all are
// 0.
void find_percentiles(uint64_t *values, size_t count, const unsigned *percents,
                      size_t percent_count, uint64_t *ret);
// Puts at `index` the value that sorting would, with none larger before it and none smaller after.
void select_index(uint64_t *values, size_t count, size_t index);
