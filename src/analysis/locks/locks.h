// The contended locks: who waited for each and where, who held it, and what the holder did.
#pragma once

#include "select/selection.h"

struct lock_limits {
    uint64_t locks;                    // The most rows of the main table; 0 for all.
    uint64_t locks_in_detail, details; // Limits of the other tables: locks, and rows for each.
    double least_percent;              // Of all the waiting. Locks with less are left out.
    bool joins_stacks; // Waiters or holders with the same function and callers share a row.
};

// Whether the trace can tell of any lock.
bool trace_has_lock_waits(const struct model *model);
// Adds a headline, the tables locks, waiters, holders and holding, and warnings of what the trace
// lacks. With `whole_stacks`, people are shown each row's stack. Returns the first table.
struct table *add_lock_tables(const struct selection *selection, struct lock_limits limits,
                              bool whole_stacks, struct answer *answer);
