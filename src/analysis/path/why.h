// Why a span took as long as it did: sentences, and the tables of its critical path.
#pragma once

#include "analysis/path/subject.h"

struct why_tables {
    struct table *path, *threads;
    struct table *chain; // Or NULL.
};

struct chain_request {
    bool is_wanted;
    uint64_t limit; // Only so many of the longest stretches; 0 for all.
};

// Adds the sentences as headlines and as a hidden table, the other tables, and warnings of what the
// trace lacks. A chain needs a subject that is no sum.
struct why_tables add_why_tables(const struct model *model, const struct subject *subject,
                                 struct chain_request chain, struct answer *answer);
