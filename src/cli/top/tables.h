// `top` without a screen: a table for each interval.
//
// Text has the tables one after another. Every other format has them as one table, `samples`, whose
// column `time` tells the intervals apart.
#pragma once

#include "cli/top/sampler.h"
#include "cli/top/view.h"

#define DEFAULT_TEXT_ROWS 20

// Stops after `count` tables unless that is 0, at a signal, or when the recording does.
MUST_CHECK struct error *print_tables(struct sampler *sampler, const struct view *view,
                                      uint64_t count, const struct output *output);
