// The CPU time that the kernel charged to the target, against which the samples are checked.
//
// A task-clock counter can be read at any time and covers every descendant, but stops before a
// process is torn down, and at a set-user-ID exec. The resource usage from wait() has those, but
// only for processes that have ended. Each can only miss time, so the larger one is reported.
#include "base/numbers.h"
#include "capture/collectors/collector.h"
#include "capture/events.h"

// For the whole system, the machine's activity has the figure.
static bool is_wanted(const struct plan *plan)
{
    return !plan->whole_system;
}

static struct error *open_usage(void *state, struct capture *capture)
{
    if (!capture->perf_allowed)
        return NULL;
    // Excluding the kernel is what an ordinary user is allowed; a clock counts it all the same.
    struct perf_event_attr clock = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK, .exclude_kernel = true};
    // A control group has no task to take the time from.
    if (capture->target->follows_cgroup)
        clock.config = PERF_COUNT_SW_CPU_CLOCK;
    capture->cpu_time = state;
    if (!capture->plan->cpus.count)
        return events_open_on_target(state, capture, clock, ANY_CPU, NO_RING);
    vector_for_each (cpu, &capture->sampled_cpus)
        TRY(events_open_on_target(state, capture, clock, (int)*cpu, NO_RING));
    return NULL;
}

static void start_usage(void *state, struct capture *capture)
{
    events_enable(state);
}

static void report_usage(void *state, struct capture *capture)
{
    if (!capture->perf_allowed)
        return;
    const struct command *command = &capture->target->command;
    struct trace_usage usage = {capture_message_now(capture, MESSAGE_ROW).time_ns,
                                events_read(state, ANY_CPU).value};
    // Resource usage is of all CPUs.
    if (!capture->plan->cpus.count) {
        usage.cpu_ns = maximum(usage.cpu_ns, command->user_ns + command->kernel_ns);
        usage.kernel_ns = command->exited ? command->kernel_ns : 0;
    }
    capture_write(capture, TRACE_USAGE, (union trace_row){.usage = usage});
}

static void close_usage(void *state)
{
    events_close(state);
}

const struct collector_type usage_collector = {
    .state_size = sizeof(struct event_list),
    .is_wanted = is_wanted,
    .open = open_usage,
    .start = start_usage,
    .drain = report_usage,
    .stop = report_usage,
    .close = close_usage,
};
