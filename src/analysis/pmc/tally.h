// Adds up the intervals of counters that were read on events.
#pragma once

#include "select/selection.h"

enum pmc_key {
    PMC_BY_PROCESS, // These two leave out the handlers that were read,
    PMC_BY_THREAD,
    PMC_BY_CPU, // and this has them too.
    PMC_BY_HANDLER,
    PMC_BY_EVENTS, // What a thread counted from one chosen event to its next.
    PMC_KEY_COUNT,
};

struct pmc_sum {
    uint64_t value;
    uint64_t intervals; // Those in which the source was counted.
};

struct pmc_total {
    uint32_t subject;    // An index of the model's, a CPU, or the event that a span starts at.
    uint32_t last_event; // The one that it ends at.
    uint64_t times;      // Switches away from it, runs of a handler, or spans.
    uint64_t span_ns, intervals;
    bool is_inexact;      // Some of what it counted may be in a gap, or be an unseen task's.
    struct pmc_sum *sums; // One for each source.
    uint64_t rank;        // The caller's, to sort by.
};

struct pmc_totals VECTOR_OF(struct pmc_total);

// An interval passes a filter by the time at which it starts. The sums are kept in `arena`.
void pmc_tally(const struct selection *selection, enum pmc_key key, struct arena *arena,
               struct pmc_totals *ret);
