// The CPU time that the kernel charged to the target, against which the samples are checked.
//
// A task-clock counter can be read at any time and covers every descendant, but stops before a
// process is torn down, and at a set-user-ID exec. The resource usage from wait() has those, but
// only for processes that have ended. Each can only miss time, so the larger figure is reported.
#include "base/numbers.h"
#include "capture/collectors/collector.h"
#include "capture/events.h"

struct usage {
    struct event_list clocks; // First, so that the state casts to an event list.
    const struct recording_scope *scope;
    struct sender *sender;
};

static void start_usage(void *state)
{
    events_enable(state);
}

static void report_usage(void *state)
{
    struct usage *collector = state;
    const struct command *command = &collector->scope->target->command;
    struct trace_usage usage = {sender_now_ns(collector->sender),
                                events_read(state, ANY_CPU).value};
    // Resource usage covers all CPUs, so it does not apply under -C.
    if (!collector->scope->plan->cpus.count) {
        usage.cpu_ns = maximum(usage.cpu_ns, command->user_ns + command->kernel_ns);
        usage.kernel_ns = command->exited ? command->kernel_ns : 0;
    }
    send_row(collector->sender, TRACE_USAGE, (union trace_row){.usage = usage});
}

struct error *usage_open(struct collectors *collectors, struct event_registry *registry,
                         struct sender *sender, const struct event_list **ret)
{
    struct usage *collector = collectors_add(collectors, struct usage, .start = start_usage,
                                             .drain = report_usage, .stop = report_usage);
    const struct recording_scope *scope = registry->scope;
    *collector = (struct usage){.scope = scope, .sender = sender};
    // An ordinary user must exclude the kernel, but a clock counts kernel time all the same.
    struct perf_event_attr clock = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK, .exclude_kernel = true};
    // A control group has no task to take the time from.
    if (scope->target->follows_cgroup)
        clock.config = PERF_COUNT_SW_CPU_CLOCK;
    *ret = &collector->clocks;
    if (!scope->plan->cpus.count)
        return events_open_on_target(&collector->clocks, registry, clock, ANY_CPU, NO_RING);
    vector_for_each (cpu, &scope->sampled_cpus)
        TRY(events_open_on_target(&collector->clocks, registry, clock, (int)*cpu, NO_RING));
    return NULL;
}
