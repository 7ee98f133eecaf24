// What the rest of the library needs of counters.
#pragma once

#include "sdk/process.h"

#pragma GCC visibility push(hidden)

// Copies the counters after a fork, while the parent's segments are still mapped. The child keeps
// the instances and the current levels, but accumulating counters restart from zero.
void kt_counters_copy(struct kt_memory *child, const struct kt_memory *parent);

#pragma GCC visibility pop
