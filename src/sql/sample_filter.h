// The tests that all uses of the samples table share, applied as the samples are loaded. Storing a
// sample costs more than testing it, so a query of one thread is then much faster.
#pragma once

#include "sql/constraint.h"
#include "sql/schema.h"

// A zeroed filter keeps everything.
struct sample_filter {
    const struct sql_table *table; // NULL until the first use.
    VECTOR(struct constraint) constraints;
    uint64_t seen, kept;
};

void sample_filter_deinit(struct sample_filter *filter);
// `tests` are those that `request` has been answered with. Any table may be given.
void sample_filter_add_use(struct sample_filter *filter, const struct sql_table *table,
                           const struct sql_tests *tests, sqlite3_index_info *request);
// Has the loader apply the filter, if it has any test.
void sample_filter_attach(struct sample_filter *filter, struct wanted_samples *wanted);
