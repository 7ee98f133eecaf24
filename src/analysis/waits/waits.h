// Where each thread's time went, and what it waited for.
#pragma once

#include "analysis/waits/groups.h"

struct wait_tables {
    struct table *threads, *waits;
};

// Adds a headline, both tables, and warnings of what the trace cannot tell. With `whole_stacks`,
// people are shown each row's stack.
struct wait_tables add_wait_tables(const struct selection *selection, bool whole_stacks,
                                   struct answer *answer);
// Only the warnings.
void add_wait_warnings(const struct model *model, const struct wait_groups *waits,
                       struct answer *answer);
