// Counters that were read on events: what each CPU counted from one reading to the next.
//
//     pmc_for_each_exact (interval, &model->pmc)
//         draw(interval->cpu, interval->thread, interval->start_ns, interval->end_ns,
//              interval->counts[source]);
#pragma once

#include "trace/rows.h"

#define PMC_NOT_COUNTED UINT64_MAX

struct pmc_source {
    const char *name; // Sanitised for terminals and spreadsheets.
    const char *unit;
};

struct pmc_event {
    const char *name;
    enum pmc_event_role role;
};

struct pmc_interval {
    uint64_t start_ns, end_ns;
    const uint64_t *counts; // One for each source, or PMC_NOT_COUNTED.
    uint32_t thread;        // With a handler, the thread that it interrupted.
    uint32_t handler;       // 0 if the thread itself ran.
    uint32_t unseen_ns;     // As in the row.
    uint16_t cpu;
    uint8_t kind;  // A pmc_interval_kind.
    uint8_t event; // The event that ended the interval: an index of `events`.
};

struct model_pmc {
    VECTOR(struct pmc_source) sources; // From 0.
    VECTOR(struct pmc_event) events;   // By id.
    // The intervals of one CPU are in time order, and do not overlap.
    VECTOR(struct pmc_interval) intervals;
};

void model_pmc_deinit(struct model_pmc *pmc);

// Iterates over the intervals whose thread and counts are known.
#define pmc_for_each_exact(interval, pmc)                                                          \
    vector_for_each (interval, &(pmc)->intervals)                                                  \
        if ((interval)->kind == PMC_EXACT)
