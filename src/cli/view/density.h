// Roughly when traces have their rows, for suggesting a part of them that fits in a page.
#pragma once

#include "select/selection.h"

struct density_point {
    uint64_t time_ns, rows;
};

// A zeroed one is empty.
struct density VECTOR_OF(struct density_point);

// About how many samples, events and the like a page of it would have.
uint64_t count_page_rows(const struct selection *selection);

void density_add(struct density *density, const struct selection *selection);
// The time by which that share of the rows have come.
uint64_t density_time_of_share(struct density *density, double share);
