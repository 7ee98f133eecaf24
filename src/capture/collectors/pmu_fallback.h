// What becomes of a recording when a PMU event is unavailable.
#pragma once

#include "capture/sender.h"
#include "plan/plan.h"
#include "plan/recordable.h"

// Like sender_fall_back, but a plan can be strict about PMU events alone.
MUST_CHECK static inline struct error *pmu_fall_back(const struct plan *plan, struct sender *sender,
                                                     struct error *refusal, const char *instead)
{
    return refusal && plan_requires_counters(plan) ? plan_explain_strictness(plan, refusal)
                                                   : sender_fall_back(sender, refusal, instead);
}

// Whether the recording is worth making if nothing of -e and --pmc works. The events of processes,
// threads, images and modules do not make it so, as they only explain others.
static inline bool is_worth_making_without_pmu(const struct plan *plan)
{
    return plan_records_without_pmu(plan, CONTEXT_GROUPS);
}
