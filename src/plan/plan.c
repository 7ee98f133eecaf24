#include "plan/plan.h"

#include "base/numbers.h"
#include "base/text.h"

// A thread then has at most 10,000 pass events in a second.
#define SHORTEST_IMPLIED_PASS_NS (100 * NS_PER_US)
// A sample with its stack takes 64 KiB, and a ring must hold more than one.
#define MIN_RING_SIZE (128 * KIB)
#define MAX_RING_SIZE GIB
#define MIN_TRACE_SIZE (4 * KIB)

void plan_deinit(struct plan *plan)
{
    vector_deinit(&plan->pids);
    vector_deinit(&plan->cpus);
    kernel_requests_deinit(&plan->kernel);
    pmu_requests_deinit(&plan->pmu);
    provider_requests_deinit(&plan->providers);
    function_plan_deinit(&plan->functions);
    path_list_deinit(&plan->counters);
    remarks_deinit(&plan->remarks);
}

void plan_add_timer(struct plan *plan)
{
    plan->timer_period_ns = plan->timer_period_ns ?: NS_PER_SECOND / DEFAULT_FREQUENCY_HZ;
}

uint64_t plan_frequency_hz(const struct plan *plan)
{
    uint64_t period_ns = plan->timer_period_ns;
    return period_ns ? (NS_PER_SECOND + period_ns / 2) / period_ns : 0;
}

struct error *plan_explain_strictness(const struct plan *plan, struct error *refusal)
{
    return error_context(refusal, plan->strict ? "--strict" : "the counters are Strict");
}

static int target_count(const struct plan *plan)
{
    return (plan->command || plan->whole_system) + (plan->pids.count > 0) +
           (plan->process_name != NULL) + (plan->cgroup != NULL);
}

bool plan_has_target(const struct plan *plan)
{
    return target_count(plan) > 0;
}

bool plan_needs_kernel(const struct plan *plan)
{
    return plan->timer_period_ns || plan->interrupts || kernel_requests_any(&plan->kernel) ||
           pmu_requests_any(&plan->pmu) || function_plan_has_any(&plan->functions);
}

bool plan_is_empty(const struct plan *plan)
{
    return !plan_needs_kernel(plan) && !plan->counters.paths.count && !plan->providers.count &&
           !plan->probes;
}

bool plan_lacks_target(const struct plan *plan)
{
    return !plan_has_target(plan) && (!plan->counters.paths.count || plan_needs_kernel(plan) ||
                                      plan->providers.count || plan->probes);
}

bool plan_watches_cpus(const struct plan *plan)
{
    unsigned groups = GROUP_BIT(GROUP_WAKEUP) | GROUP_BIT(GROUP_DISK) | GROUP_BIT(GROUP_NETWORK) |
                      GROUP_BIT(GROUP_WAIT) | GROUP_BIT(GROUP_LOCK) | GROUP_BIT(GROUP_PROCESS);
    return plan->whole_system || plan->cgroup || plan->timer_period_ns || plan->interrupts ||
           plan->kernel.groups & groups;
}

static struct error *complete_counters(struct plan *plan)
{
    if (!plan->counters.paths.count)
        return plan->counter_interval_ns
                   ? error_usage("--counter-interval has nothing to read; add --counter PATH")
                   : NULL;
    plan->counter_interval_ns = plan->counter_interval_ns ?: DEFAULT_COUNTER_INTERVAL_NS;
    return check_counter_interval(plan->counter_interval_ns);
}

struct error *plan_complete_target(struct plan *plan)
{
    if (target_count(plan) > 1)
        return error_usage(
            "a command, -p, -n, --cgroup and -a each name the target; give only one of them");
    if (plan->no_children && !plan->pids.count && !plan->process_name)
        return error_usage("--no-children is for running processes; give -p PID or -n NAME");
    if (plan->user && !plan->command)
        return error_usage("--user is for a command that kerntide starts; give -- COMMAND");
    // As for perf, CPUs alone mean everything that runs on them.
    plan->whole_system |= plan->cpus.count && !target_count(plan);
    return NULL;
}

// Programs' own events can hold their users' data, so with the whole system they must be named.
static struct error *add_instances(struct plan *plan)
{
    plan->implies_providers = !plan->providers.count && !plan->whole_system;
    plan->implies_probes = !plan->probes && !plan->whole_system;
    plan->probes |= plan->implies_probes;
    if (!plan->probe_events && (plan->probes || plan->functions.timed.count)) {
        plan->probes = plan->probe_events = true;
        plan->min_pass_ns = SHORTEST_IMPLIED_PASS_NS;
    }
    return plan->implies_providers ? provider_requests_add(&plan->providers, "*") : NULL;
}

struct error *plan_complete(struct plan *plan)
{
    TRY(plan_complete_target(plan));
    kernel_requests_complete(&plan->kernel);
    if (plan->wants_instances)
        TRY(add_instances(plan));
    plan->wants_instances = false;
    plan->machine_activity |= plan->whole_system;
    if (plan->ring_size && (plan->ring_size < MIN_RING_SIZE || plan->ring_size > MAX_RING_SIZE))
        return error_usage("--buffer %s is out of range; give from %s to %s",
                           format_size(plan->ring_size).text, format_size(MIN_RING_SIZE).text,
                           format_size(MAX_RING_SIZE).text);
    if (plan->max_size && plan->max_size < MIN_TRACE_SIZE)
        return error_usage("--max-size %s leaves no room for samples; give at least %s",
                           format_size(plan->max_size).text, format_size(MIN_TRACE_SIZE).text);
    bool has_static_probes = function_plan_has_static_probes(&plan->functions);
    if (plan->functions.texts.count && !has_static_probes &&
        !(plan->functions.timed.count && plan->probe_events))
        return error_usage("--string is for events; add --usdt, or --function with --probe-events");
    if (plan->kernel.static_probe_stacks && !has_static_probes)
        return error_usage("--stacks usdt is for static probes; name some with --usdt");
    TRY(complete_counters(plan));
    if (plan_is_empty(plan) && !plan->remarks.profiles.count)
        plan_add_timer(plan);
    return NULL;
}
