// Whether a plan would record anything here.
#pragma once

#include "plan/plan.h"

// Fails, with the reason, if all that the plan asks for is out of this user's reach. Whether
// profile sources work is found only by opening them.
MUST_CHECK struct error *plan_check_recordable(const struct plan *plan);
// Whether the plan would record something besides profile sources and the `ignored_groups`.
bool plan_records_without_pmu(const struct plan *plan, unsigned ignored_groups);
