#include "viewer/spread.h"

#include <math.h>

#include "base/numbers.h"

#define MIN_BARS 16U
#define MAX_BARS 64

static double start_of(unsigned step)
{
    unsigned shift = maximum(step / SPREAD_STEPS_A_DOUBLING, 1U) - 1;
    return ldexp(step - shift * SPREAD_STEPS_A_DOUBLING, (int)shift);
}

void add_spread_table(const struct spread *spread, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "spread");
    unsigned first = 0, end = SPREAD_STEPS;
    while (first < end && !spread->counts[first])
        first++;
    while (first < end && !spread->counts[end - 1])
        end--;
    if (first == end)
        return;
    unsigned padding = (MIN_BARS - minimum(MIN_BARS, end - first) + 1) / 2;
    first -= minimum(first, padding);
    end += padding;
    unsigned stride = (end - first + MAX_BARS - 1) / MAX_BARS;
    for (unsigned step = first; step < end; step += stride) {
        uint64_t count = 0;
        for (unsigned i = step; i < step + stride && i < SPREAD_STEPS; i++)
            count += spread->counts[i];
        table_real(table, "from", 0, start_of(step));
        table_real(table, "to", 0, start_of(step + stride));
        table_count(table, "count", 0, count);
        table_end_row(table);
    }
}
