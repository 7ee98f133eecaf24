// The inside of a query, for the files that run, check and list one.
#pragma once

#include "counters/tracker.h"

struct counter_query {
    struct counter_query_options options;
    VECTOR(struct request) requests;   // Never grows once trackers point into it.
    VECTOR(struct tracker *) trackers; // System objects first.
    size_t system_count;
    const struct counter_supplier *supplier; // NULL unless a path may need it.
    void *supplier_state;
    struct collecting collecting;
    uint32_t last_id;
};

// A query, collected once, that knows the instances that `path` matches, but no values.
MUST_CHECK struct error *counter_query_survey(const char *path,
                                              const struct counter_query_options *options,
                                              struct counter_query **ret);
// NULL unless the request can never match.
MUST_CHECK struct error *counter_query_check_request(const struct counter_query *query,
                                                     size_t path_index);
