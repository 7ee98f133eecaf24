// The events that make the kernel read a group of counters.
#pragma once

#include "capture/handlers.h"
#include "plan/plan.h"
#include "system/tracepoints/tracepoints.h"

struct trigger {
    const char *name;
    enum pmc_event_role role;
    uint32_t type; // These two are perf's.
    uint64_t config;
    struct handler_entry handler; // Without `raw`.
};

// The first is the context switch. Without it no count could be given to a thread.
struct triggers {
    VECTOR(struct trigger) list;
    struct id_map by_tracepoint; // The id in the trace: the index, plus 1. Page faults are at 0.
    bool has_handlers;
    uint32_t exec; // The id of the one that every exec fires, or 0.
    struct arena arena;
};

// `tracepoints` is NULL if this user cannot record them.
MUST_CHECK struct error *triggers_init(struct triggers *triggers, const struct plan *plan,
                                       struct sender *sender, struct tracepoints *tracepoints);
void triggers_deinit(struct triggers *triggers);
