// Works out what must be recorded for a condition to fire, and whether it can fire here.
#pragma once

#include "model/conditions.h"
#include "plan/plan.h"

struct feasibility {
    struct error *obstacle; // NULL if there is none. The caller owns it.
    bool is_impossible;     // False if the condition may fire despite the obstacle.
};

// Adds to a plan that has been completed. The error is for a condition that is wrong anywhere.
MUST_CHECK struct error *condition_add_to_plan(const struct condition *condition, struct plan *plan,
                                               struct feasibility *ret);
// Does the work of `condition_add_to_plan` for a condition on a counter.
MUST_CHECK struct error *counter_condition_add_to_plan(const struct condition *condition,
                                                       struct plan *plan, struct feasibility *ret);
