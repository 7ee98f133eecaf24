// Decides which of the events that a plan names can be sampled here, and how.
#pragma once

#include "capture/scope.h"
#include "capture/sender.h"
#include "pmu/fit.h"

struct overflow_choice {
    struct pmu_event event; // A copy, in the modes that this user may sample.
    uint64_t interval;
    struct id_vector cpus; // The recorded CPUs that can count it. Empty if it is left out.
};

struct overflow_choices {
    struct pmu_catalog *catalog;
    VECTOR(struct overflow_choice) list; // In the plan's order.
    struct pmu_event_list usable;
    bool all_fit; // Each event has a counter to itself.
};

// Notes each shortfall from the plan, or fails under --strict. Also fails if nothing is left to
// record. `choices` starts zeroed, and needs its deinit even after a failure.
MUST_CHECK struct error *overflow_choices_init(struct overflow_choices *choices,
                                               const struct recording_scope *scope,
                                               struct sender *sender);
void overflow_choices_deinit(struct overflow_choices *choices);
