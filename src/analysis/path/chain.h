// The stretches of one critical path, in order of time.
#pragma once

#include "analysis/path/schedule.h"
#include "analysis/path/subject.h"

// With a `limit`, the table has only that many of the longest stretches.
struct table *add_chain_table(struct schedule *schedule, const struct subject_span *span,
                              uint64_t limit, struct answer *answer);
