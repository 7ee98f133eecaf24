// Which of the events that --pmc names can be counted here and now.
#pragma once

#include "capture/sender.h"
#include "plan/plan.h"
#include "pmu/fit.h"

struct pmc_choice {
    const struct plan *plan;
    struct sender *sender;
    struct pmu_catalog *catalog;
    struct pmu_event_list named;  // In the plan's order.
    struct pmu_event_list usable; // The named events that work and fit together.
    bool is_allowed;              // This user may read counters on events.
};

// Notes each event that is left out. Fails instead under --strict, or if none is left, unless the
// recording `records_more`.
MUST_CHECK struct error *pmc_choice_init(struct pmc_choice *choice, const struct plan *plan,
                                         struct sender *sender, bool records_more);
void pmc_choice_deinit(struct pmc_choice *choice);

bool pmc_choice_is_usable(const struct pmc_choice *choice, const struct pmu_event *event);
