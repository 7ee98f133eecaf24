// A histogram whose bars are about equally wide on a logarithmic axis.
#pragma once

#include "table/table.h"

#define SPREAD_STEPS_A_DOUBLING 4
#define SPREAD_STEPS (63 * SPREAD_STEPS_A_DOUBLING)

// A zeroed histogram is empty.
struct spread {
    uint64_t counts[SPREAD_STEPS];
};

// Each of the smallest values has a step of its own.
static inline void spread_add(struct spread *spread, uint64_t value, uint64_t times)
{
    unsigned shift = 61 - (unsigned)__builtin_clzll(value | SPREAD_STEPS_A_DOUBLING);
    spread->counts[shift * SPREAD_STEPS_A_DOUBLING + (value >> shift)] += times;
}

// Adds the table `spread`: for each bar, the `count` of values in [`from`, `to`).
void add_spread_table(const struct spread *spread, struct answer *answer);
