// Follows the paths of a query through a run: which have matched, and why the others never did.
#pragma once

#include "counters/query.h"

struct requested_counter {
    struct counter_path path;
    const struct counter *met_by; // The first match in the latest collection, or NULL.
    bool was_met;                 // In any collection.
    struct error *why_not;        // The reason, from a time when the path's object existed.
};

struct requested_counters {
    struct counter_query *query; // Owned.
    VECTOR(struct requested_counter) each;
    uint64_t collections;
};

// `requested` is zeroed, and is to be deinitialised even if this fails.
MUST_CHECK struct error *requested_counters_init(struct requested_counters *requested,
                                                 const struct text_vector *paths,
                                                 const struct counter_query_options *options);
void requested_counters_deinit(struct requested_counters *requested);

// Like counter_query_collect. `is_last` says that what was being watched may have ended.
const struct counter_collection *requested_counters_collect(struct requested_counters *requested,
                                                            bool is_last);
// NULL if the path has matched at some time.
MUST_CHECK struct error *requested_counters_check(struct requested_counters *requested,
                                                  size_t index);
