#include <stdlib.h>

#include "base/ranks.h"
#include "support/harness.h"

static int ascending(const void *a, const void *b)
{
    return three_way(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(percentiles_are_those_of_the_sorted_values)
{
    static const unsigned percents[] = {0, 1, 50, 50, 90, 99, 100};
    static const uint64_t spreads[] = {1, 2, 30, UINT64_MAX};
    uint64_t seed = 1, values[700], found[ARRAY_COUNT(percents)];
    for (size_t count = 1; count <= ARRAY_COUNT(values); count++) {
        for (size_t spread = 0; spread < ARRAY_COUNT(spreads); spread++) {
            for (size_t i = 0; i < count; i++)
                values[i] = UINT64_MAX - random_next(&seed) % spreads[spread];
            find_percentiles(values, count, percents, ARRAY_COUNT(percents), found);
            qsort(values, count, sizeof(*values), ascending);
            for (size_t i = 0; i < ARRAY_COUNT(percents); i++) {
                size_t rank = 1;
                while (100 * rank < percents[i] * count)
                    rank++;
                assert_int_equal(found[i], values[rank - 1]);
            }
        }
    }
}
