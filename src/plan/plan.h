// What to record, as plain data. Every way of asking for a recording produces one of these.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "counters/path_list.h"
#include "plan/functions.h"
#include "plan/kernel_events.h"
#include "plan/pmu/requests.h"
#include "plan/providers.h"
#include "plan/remarks.h"
#include "table/table.h"

#define DEFAULT_FREQUENCY_HZ 997 // Prime, so that it does not beat with periodic work.
#define DEFAULT_COUNTER_INTERVAL_NS (250 * NS_PER_MS)

// A zeroed plan asks for nothing.
struct plan {
    // The target is one of these. A command may go with `whole_system`, and then sets its length.
    char **command;
    struct id_vector pids;
    const char *process_name;
    const char *cgroup; // A control group, with those below it.
    bool whole_system;
    bool no_children; // Leave out the descendants of `pids` or `process_name` that run already.
    bool jvm_map;     // Ask each JVM of the target for the map of its compiled code.
    const char *user; // To run the command as, or NULL.
    struct id_vector cpus; // Empty for all.

    uint64_t timer_period_ns; // Between samples; 0 for none.
    bool interrupts;          // Record the time of each handler and softirq.
    bool machine_activity;    // Record the kernel's accounting of each CPU.
    struct kernel_requests kernel;
    unsigned implied_groups; // The kernel groups that only a built-in profile asked for.
    struct pmu_requests pmu;
    struct provider_requests providers;
    struct function_plan functions;
    // For kerntide why: whatever activities, passes and timed calls there are.
    bool wants_instances;
    // Only `wants_instances` asked for these, so it is not an error if the target has none.
    bool implies_providers, implies_probes;
    bool probes;          // Record the probes' statistics.
    bool probe_events;    // Record each pass as an event.
    uint64_t min_pass_ns; // The shortest pass that becomes an event.
    struct path_list counters;
    uint64_t counter_interval_ns;

    uint64_t duration_ns; // 0 to record until the target ends.
    uint64_t ring_size;   // 0 to choose one from the timer's period.
    uint64_t workers;     // Threads that drain, and as many that unwind; 0 to choose.
    uint64_t max_size;    // 0 for no limit.
    bool strict;          // Fail instead of recording less than was asked for.
    bool strict_counters; // Like `strict`, for `pmu` alone.
    // Without `ring_size`: how large a profile would like the rings, if that much is available.
    uint64_t least_cpu_ring_size, least_thread_ring_size;

    struct remarks remarks;
};

void plan_deinit(struct plan *plan);

// Adds the timer at the default rate, unless the plan already has one.
void plan_add_timer(struct plan *plan);
// Fills in the default profile if nothing was named, and checks that the parts fit together.
MUST_CHECK struct error *plan_complete(struct plan *plan);
// Does the part of plan_complete that concerns the target.
MUST_CHECK struct error *plan_complete_target(struct plan *plan);
bool plan_is_empty(const struct plan *plan);
bool plan_has_target(const struct plan *plan);
// Counters alone need no target: their paths say what they are about.
bool plan_lacks_target(const struct plan *plan);
// False if the plan asks only for what programs publish themselves.
bool plan_needs_kernel(const struct plan *plan);
// Whether some of the plan's events are on whole CPUs where that is allowed, whatever the target
// is.
bool plan_watches_cpus(const struct plan *plan);
// Takes over `refusal`, and says in front of it what made the plan strict.
RETURNS_ERROR struct error *plan_explain_strictness(const struct plan *plan, struct error *refusal);
// Rounded; 0 if there is no timer.
uint64_t plan_frequency_hz(const struct plan *plan);

// Whether each profile source must get a counter of its own.
static inline bool plan_requires_counters(const struct plan *plan)
{
    return plan->strict || plan->strict_counters;
}

static inline bool plan_traces(const struct plan *plan, enum kernel_group group)
{
    return plan->kernel.groups & GROUP_BIT(group);
}

struct plan_row {
    const char *kind, *name;
    uint64_t interval; // 0 if there is none.
    const char *unit;
    const char *status; // NULL for "ok".
    const char *reason;
};

void plan_put_row(struct table *table, struct plan_row row);
// Adds the table `plan`: each part, and whether it can be recorded here.
void plan_describe(const struct plan *plan, struct answer *answer);
// Adds a row to that table: the trace is kept in `place`, which holds up to `size` bytes.
void plan_describe_limit(const char *place, uint64_t size, struct answer *answer);
// For a plan that people will read: gives each time in that table the largest unit that keeps it
// exact. Scripts get nanoseconds.
void plan_simplify_times(struct table *table);

// Whether the events of timed calls or of static probes have stacks.
static inline bool plan_has_probe_stacks(const struct plan *plan)
{
    return (plan->functions.timed.count && plan->probe_events) ||
           (function_plan_has_static_probes(&plan->functions) && plan->kernel.static_probe_stacks);
}
