#include "base/ranks.h"

#include <stdbool.h>

#include "base/id_map.h"
#include "base/numbers.h"

#define MAX_SORTED 12

// Moves the values below `bound` to the front, and returns how many they are. Whether a value is
// below cannot be predicted, so this does not branch on it.
static size_t partition(uint64_t *values, size_t count, uint64_t bound)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < bound;
    }
    return below;
}

static void sort_few(uint64_t *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t carried = values[i];
        for (size_t j = 0; j < i; j++) {
            uint64_t value = values[j];
            values[j] = minimum(value, carried);
            carried = maximum(value, carried);
        }
        values[i] = carried;
    }
}

// Returns the median of three values at hashed positions, which no input order is likely to defeat.
static uint64_t choose_pivot(const uint64_t *values, size_t count)
{
    uint64_t a = values[hash_integer(count) % count], b = values[hash_integer(~count) % count],
             c = values[count / 2];
    uint64_t low = minimum(a, b), high = maximum(a, b);
    return c < low ? low : minimum(high, c);
}

void select_index(uint64_t *values, size_t count, size_t index)
{
    while (count > MAX_SORTED) {
        uint64_t pivot = choose_pivot(values, count);
        size_t below = partition(values, count, pivot);
        if (index < below) {
            count = below;
            continue;
        }
        // The pivot is the smallest value, so progress needs its duplicates to be set aside.
        if (!below) {
            below = pivot == UINT64_MAX ? count : partition(values, count, pivot + 1);
            if (index < below)
                return;
        }
        values += below;
        count -= below;
        index -= below;
    }
    sort_few(values, count);
}

void find_percentiles(uint64_t *values, size_t count, const unsigned *percents,
                      size_t percent_count, uint64_t *ret)
{
    size_t settled = 0; // No later value is smaller than one before this index.
    for (size_t i = 0; i < percent_count; i++) {
        size_t index = (size_t)(((uint64_t)count * percents[i] + 99) / 100 ?: 1) - 1;
        if (index >= settled && count) {
            bool sorts_the_rest = count - settled <= MAX_SORTED;
            select_index(values + settled, count - settled, index - settled);
            settled = sorts_the_rest ? count : index + 1;
        }
        ret[i] = count ? values[index] : 0;
    }
}
