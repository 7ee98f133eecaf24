// Adds up the intervals of counters that were read on events.
#pragma once

#include "select/selection.h"

enum pmc_key {
    PMC_BY_PROCESS, // Excludes the handlers that were read, as does PMC_BY_THREAD.
    PMC_BY_THREAD,
    PMC_BY_CPU, // Includes the handlers.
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
    uint32_t last_event; // The event that a span ends at.
    uint64_t times;      // Switches away from it, runs of a handler, or spans.
    uint64_t span_ns, intervals;
    bool is_inexact;      // Part of the count may be in a gap, or be an unseen task's.
    struct pmc_sum *sums; // One for each source.
    uint64_t rank;        // The caller's, to sort by.
};

struct pmc_totals VECTOR_OF(struct pmc_total);

// An interval passes a filter by the time at which it starts. The sums are kept in `arena`.
void pmc_tally(const struct selection *selection, enum pmc_key key, struct arena *arena,
               struct pmc_totals *ret);
