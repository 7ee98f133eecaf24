// The events that make the kernel read a group of counters.
#pragma once

#include "capture/handlers.h"
#include "plan/plan.h"
#include "system/tracepoints/tracepoints.h"

struct trigger {
    const char *name;
    enum pmc_event_role role;
    uint32_t type; // `type` and `config` are perf_event_attr's.
    uint64_t config;
    struct handler_entry handler; // Without `raw`.
};

// The first trigger is the context switch, without which no count could be attributed to a thread.
struct triggers {
    VECTOR(struct trigger) list;
    // The id in the trace, which is the index plus 1. Page faults have the key 0.
    struct id_map by_tracepoint;
    bool has_handlers;
    uint32_t exec; // The id of the trigger that every exec fires, or 0.
    struct arena arena;
};

// `tracepoints` is NULL if this user cannot record them.
MUST_CHECK struct error *triggers_init(struct triggers *triggers, const struct plan *plan,
                                       struct sender *sender, struct tracepoints *tracepoints);
void triggers_deinit(struct triggers *triggers);
