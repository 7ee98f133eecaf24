// Where each thread's time went, and what it waited for.
#pragma once

#include "analysis/waits/groups.h"

struct thread_times {
    uint32_t thread;
    uint64_t ns[ACTIVITY_COUNT];
    uint64_t waits, preemptions;
};

static inline void thread_times_add(struct thread_times *times, const struct span *span)
{
    times->thread = span->thread;
    times->ns[span->activity] += span->end_ns - span->start_ns;
    times->preemptions += span->preempted;
    times->waits += span->activity == ACTIVITY_BLOCKED;
}

static inline uint64_t thread_lifetime_ns(const struct thread_times *times)
{
    return times->ns[ACTIVITY_RUNNING] + times->ns[ACTIVITY_READY] + times->ns[ACTIVITY_BLOCKED];
}

struct wait_tables {
    struct table *threads, *waits;
};

// Adds a headline, both tables, and warnings of what the trace cannot tell. With `whole_stacks`,
// people are shown each row's stack.
struct wait_tables add_wait_tables(const struct selection *selection, bool whole_stacks,
                                   struct answer *answer);
// Adds only the warnings about switches that the trace lost or left out.
void add_switch_warnings(const struct model *model, struct answer *answer);
// Adds all the warnings of `add_wait_tables`.
void add_wait_warnings(const struct model *model, bool lacks_stacks, struct answer *answer);
