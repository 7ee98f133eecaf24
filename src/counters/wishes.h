// Follows the paths of a query through a run: which have matched, and why the others never did.
#pragma once

#include "counters/query.h"

struct counter_wish {
    struct counter_path path;
    const struct counter *met_by; // The first match in the latest collection, or NULL.
    bool was_met;                 // In any.
    struct error *why_not;        // As of a time when its object was there.
};

struct counter_wishes {
    struct counter_query *query; // Its own.
    VECTOR(struct counter_wish) each;
    uint64_t collections;
};

// `wishes` is zeroed, and is to be deinitialised even if this fails.
MUST_CHECK struct error *counter_wishes_init(struct counter_wishes *wishes,
                                             const struct text_vector *paths,
                                             const struct counter_query_options *options);
void counter_wishes_deinit(struct counter_wishes *wishes);

// As counter_query_collect. `is_last` says that what was being watched may have ended.
const struct counter_collection *counter_wishes_collect(struct counter_wishes *wishes,
                                                        bool is_last);
// NULL if the path has matched at some time.
MUST_CHECK struct error *counter_wishes_check(struct counter_wishes *wishes, size_t index);
