#include "plan/recordable.h"

#include "system/tracepoints/tracepoints.h"

// Keeps the first refusal.
static bool is_allowed(struct error *refusal, struct error **first)
{
    if (!refusal)
        return true;
    error_destroy(*first ? refusal : NULL);
    *first = *first ?: refusal;
    return false;
}

static bool find_recordable(const struct plan *plan, unsigned ignored_groups,
                            struct error **first_refusal)
{
    if (plan->timer_period_ns || plan->providers.count || plan->probes ||
        function_plan_has_any(&plan->functions) || plan->counters.paths.count)
        return true;
    for (unsigned group = 0; group < GROUP_COUNT; group++) {
        if (!(plan->kernel.groups & ~ignored_groups & GROUP_BIT(group)))
            continue;
        struct shortfall shortfall = kernel_group_shortfall(group);
        if (is_allowed(shortfall.refusal, first_refusal) || shortfall.instead)
            return true;
    }
    return (plan->interrupts || plan->kernel.tracepoints.count || plan->kernel.calls.count) &&
           is_allowed(tracepoints_check_access(), first_refusal);
}

bool plan_records_without_pmu(const struct plan *plan, unsigned ignored_groups)
{
    struct error *refusal = NULL;
    bool found = find_recordable(plan, ignored_groups, &refusal);
    error_destroy(refusal);
    return found;
}

struct error *plan_check_recordable(const struct plan *plan)
{
    struct error *refusal = NULL;
    if (pmu_requests_any(&plan->pmu) || find_recordable(plan, plan->implied_groups, &refusal)) {
        error_destroy(refusal);
        return NULL;
    }
    if (!refusal)
        return error_failure("nothing that the profile asks for can be recorded here; name "
                             "another, or add --profile cpu");
    return plan->strict ? plan_explain_strictness(plan, refusal)
                        : error_context(refusal, "nothing that was asked for can be recorded");
}
