// What each CPU did between one flush and the next, by the kernel's own accounting.
#include "system/activity.h"
#include "capture/collectors/collector.h"
#include "capture/events.h"

struct activity_collector {
    const struct recording_scope *scope;
    struct sender *sender;
    struct event_list switches, faults; // Empty without permission.
    struct machine_activity before;
    uint64_t before_ns;
    uint64_t busy_ns, kernel_ns; // Totals so far, on the sampled CPUs.
};

static void take_reading(const struct activity_collector *collector, struct machine_activity *ret)
{
    machine_activity_read(ret);
    for (size_t cpu = 0; cpu < ret->cpus.count; cpu++) {
        uint64_t *figures = ret->cpus.items[cpu].figures;
        figures[ACTIVITY_SWITCHES] = events_read(&collector->switches, (int)cpu).value;
        figures[ACTIVITY_FAULTS] = events_read(&collector->faults, (int)cpu).value;
    }
}

static void start_activity(void *state)
{
    struct activity_collector *collector = state;
    events_enable(&collector->switches);
    events_enable(&collector->faults);
    take_reading(collector, &collector->before);
}

// A figure can go down: an interrupt's counts leave with its driver.
static struct trace_activity difference(const struct activity *before, const struct activity *after)
{
    uint64_t change[ACTIVITY_FIGURE_COUNT];
    for (size_t i = 0; i < ACTIVITY_FIGURE_COUNT; i++)
        change[i] =
            after->figures[i] > before->figures[i] ? after->figures[i] - before->figures[i] : 0;
    return (struct trace_activity){
        .user_ns = change[ACTIVITY_USER_NS],
        .kernel_ns = change[ACTIVITY_KERNEL_NS],
        .idle_ns = change[ACTIVITY_IDLE_NS],
        .interrupt_ns = change[ACTIVITY_INTERRUPT_NS],
        .softirq_ns = change[ACTIVITY_SOFTIRQ_NS],
        .stolen_ns = change[ACTIVITY_STOLEN_NS],
        .interrupts = change[ACTIVITY_INTERRUPTS],
        .switches = change[ACTIVITY_SWITCHES],
        .faults = change[ACTIVITY_FAULTS],
        .reads = change[ACTIVITY_READS],
        .writes = change[ACTIVITY_WRITES],
    };
}

static void send(const struct activity_collector *collector, struct message now,
                 struct trace_activity row, enum activity_scope scope, unsigned cpu)
{
    row.time_ns = now.time_ns;
    row.span_ns = now.time_ns - collector->before_ns;
    row.scope = scope;
    row.cpu = cpu;
    send_row(collector->sender, TRACE_ACTIVITY, (union trace_row){.activity = row});
}

static void report_activity(void *state)
{
    struct activity_collector *collector = state;
    struct machine_activity after = {0};
    struct message now = sender_header(collector->sender, MESSAGE_ROW);
    take_reading(collector, &after);
    send(collector, now, difference(&collector->before.whole, &after.whole), SCOPE_MACHINE, 0);

    for (unsigned cpu = 0; cpu < after.cpus.count && cpu < collector->before.cpus.count; cpu++) {
        if (!collector->before.cpus.items[cpu].online || !after.cpus.items[cpu].online)
            continue;
        struct trace_activity row =
            difference(&collector->before.cpus.items[cpu], &after.cpus.items[cpu]);
        send(collector, now, row, collector->switches.count ? SCOPE_CPU : SCOPE_CPU_UNCOUNTED, cpu);
        if (id_vector_contains(&collector->scope->sampled_cpus, cpu)) {
            collector->kernel_ns += row.kernel_ns + row.interrupt_ns + row.softirq_ns;
            collector->busy_ns += row.user_ns + row.kernel_ns + row.interrupt_ns + row.softirq_ns;
        }
    }
    if (collector->scope->plan->whole_system)
        send_row(
            collector->sender, TRACE_USAGE,
            (union trace_row){.usage = {now.time_ns, collector->busy_ns, collector->kernel_ns}});
    machine_activity_deinit(&collector->before);
    collector->before = after;
    collector->before_ns = now.time_ns;
}

static void close_activity(void *state)
{
    machine_activity_deinit(&((struct activity_collector *)state)->before);
}

struct error *activity_open(struct collectors *collectors, struct event_registry *registry,
                            struct sender *sender)
{
    struct activity_collector *collector =
        collectors_add(collectors, struct activity_collector, .start = start_activity,
                       .drain = report_activity, .stop = report_activity, .close = close_activity);
    const struct recording_scope *scope = registry->scope;
    *collector = (struct activity_collector){scope, sender};
    struct perf_event_attr switches = {.type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_CONTEXT_SWITCHES};
    struct perf_event_attr faults = {.type = PERF_TYPE_SOFTWARE,
                                     .config = PERF_COUNT_SW_PAGE_FAULTS};
    // Counting on every CPU is left to recordings that are about every CPU anyway.
    if (!scope->cpu_wide_allowed || !(scope->plan->whole_system || scope->plan->interrupts))
        return NULL;
    vector_for_each (cpu, &scope->cpus) {
        TRY(events_open_on_cpu(&collector->switches, registry, switches, (int)*cpu, NO_RING));
        TRY(events_open_on_cpu(&collector->faults, registry, faults, (int)*cpu, NO_RING));
    }
    return NULL;
}
