// The flat profile: samples summed by any keys, hottest first.
#pragma once

#include "analysis/keys.h"

struct group {
    struct weight weight;
    uint32_t first_sample, source;
    // For a bucket: a function besides that of the first sample, if it holds more than one.
    uint32_t other_function;
    bool shared;
};

struct groups VECTOR_OF(struct group);

void find_groups(const struct selection *selection, const struct grouping *grouping,
                 struct groups *groups);

// Samples of different sources are never added up: `source` is a key whenever there are several,
// and each one's percentages are of its own total.
// Adds a table of at most `top` rows; 0 is no limit.
struct table *group_samples(const struct selection *selection, const struct grouping *grouping,
                            const char *name, uint64_t top, struct answer *answer);
// Like `group_samples`, but with one row for each group and the columns of source_columns.h after
// its keys. Rows are sorted by their largest share of any source.
struct table *group_side_by_side(const struct selection *selection, const struct grouping *grouping,
                                 const char *name, uint64_t top, struct answer *answer);
