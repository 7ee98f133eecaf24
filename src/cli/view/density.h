// Roughly when traces have their rows, for suggesting a part of them that fits in a page.
#pragma once

#include "select/selection.h"

struct density_point {
    uint64_t time_ns;
    double rows;
};

// A zeroed one is empty.
struct density VECTOR_OF(struct density_point);

// Returns about how many samples, events and the like a page of the selection would have.
uint64_t density_add(struct density *density, const struct selection *selection);
// The time by which that share of the rows have come.
uint64_t density_time_of_share(struct density *density, double share);
