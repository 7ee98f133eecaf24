// Counts and ratios from counters that were read on events.
#pragma once

#include "analysis/pmc/tally.h"

extern const char *const pmc_key_names[PMC_KEY_COUNT];

// Whether the trace has counter readings, and samples were not asked for.
static inline bool holds_only_counts(const struct model *model)
{
    return model->pmc.sources.count && model->sources.count == 1 && !model->samples.count;
}

// Whether the trace was recorded in a way that gives the table for `key`.
bool pmc_has_table(const struct model *model, enum pmc_key key);
// Adds `processes`, `threads`, `cpus`, `handlers` or `events`, with `prefix` before that name. The
// rows with the most of the first source come first.
struct table *add_pmc_table(const struct selection *selection, enum pmc_key key, const char *prefix,
                            struct answer *answer);
// Adds every table that the trace gives, with up to `row_limit` rows. `threads` is the main one.
void add_pmc_tables(const struct selection *selection, const char *prefix, uint64_t row_limit,
                    struct answer *answer);

// Says which sources were read, and on what.
void add_pmc_headline(const struct model *model, const char *ending, struct answer *answer);
// Warns of gaps, of sources that were not always counted, and of filters that do not apply.
void add_pmc_warnings(const struct selection *selection, struct answer *answer);
