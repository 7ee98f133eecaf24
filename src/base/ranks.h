// Exact percentiles, without sorting.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Finds the nearest-rank percentile for each of the ascending `percents`: the smallest value that
// so many percent of the values do not exceed. Takes linear time, and reorders `values`. With no
// values, every result is 0.
void find_percentiles(uint64_t *values, size_t count, const unsigned *percents,
                      size_t percent_count, uint64_t *ret);
// Puts at `index` the value that sorting would, with none larger before it and none smaller after.
void select_index(uint64_t *values, size_t count, size_t index);
