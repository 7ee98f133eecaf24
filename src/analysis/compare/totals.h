// The change in whole runs: their CPU time by the kernel's accounting, and their elapsed time.
#pragma once

#include "analysis/compare/comparison.h"

// Adds the table `totals`, and notes its rows in `*worst`. `sampled` is the change in sampled time,
// or NULL, and stands in where the accounting is missing or is not of what was selected. Returns
// the change in CPU time, whose means are 0 if it is not known.
struct change add_totals(const struct comparison *comparison, struct versus_request request,
                         const struct change *sampled, struct answer *answer,
                         struct slowdown *worst);
