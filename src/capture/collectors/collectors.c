#include "capture/collectors/collectors.h"

#include <errno.h>

#include "base/memory.h"
#include "base/text.h"
#include "capture/probes/tally.h"

#define SMALLEST_RING_SIZE (128 * KIB)

void *collectors_append(struct collectors *collectors, size_t size, struct collector_hooks hooks)
{
    vector_push(&collectors->list, {hooks, allocate(1, size)});
    return vector_last(&collectors->list)->state;
}

static bool may_count_handlers(const struct plan *plan)
{
    vector_for_each (event, &plan->pmu.counted_on)
        if (!text_equal(*event, kernel_group_names[GROUP_CSWITCH]))
            return true;
    return false;
}

// A single module makes the resolver read all of the kernel's symbols.
static bool needs_kernel_modules(const struct plan *plan)
{
    return plan->timer_period_ns || plan->pmu.sampled.count || may_count_handlers(plan) ||
           plan->interrupts || kernel_requests_any(&plan->kernel);
}

static struct error *open_tracers(struct collectors *all, const struct plan *plan)
{
    static const struct {
        enum kernel_group group;
        tracer_opener *open;
    } tracers[] = {
        {GROUP_MODULE, module_events_open},
        {GROUP_WAKEUP, wakeups_open},
        {GROUP_CSWITCH, switches_open},
        {GROUP_DISK, disk_open},
        {GROUP_FILE, files_open},
        {GROUP_FAULTS, faults_open},
        {GROUP_SYSCALL, system_calls_open},
        {GROUP_NETWORK, network_open},
        {GROUP_WAIT, wait_objects_open},
        {GROUP_LOCK, kernel_locks_open},
        {GROUP_PROCESS, command_lines_open},
    };
    if (plan_traces(plan, GROUP_PROCESS) || plan_traces(plan, GROUP_THREAD) ||
        plan_traces(plan, GROUP_IMAGE))
        TRY(lifecycle_open(all, &all->streams));
    for (size_t i = 0; i < ARRAY_COUNT(tracers); i++)
        if (plan_traces(plan, tracers[i].group))
            TRY(tracers[i].open(all, &all->streams));
    if (plan->kernel.calls.count)
        TRY(named_calls_open(all, &all->streams));
    return plan->kernel.tracepoints.count ? named_tracepoints_open(all, &all->streams) : NULL;
}

static struct error *open_probes(struct collectors *all, struct collectors_setup setup)
{
    const struct plan *plan = setup.scope->plan;
    struct trace_tick_rate rate = {0};
    if (plan->probes || function_plan_has_any(&plan->functions)) {
        rate = measure_tick_rate();
        send_row(setup.sender, TRACE_TICK_RATES, (union trace_row){.tick_rate = rate});
    }
    const struct module_probes_collector *modules = NULL;
    if (plan->probes && !plan->implies_probes)
        TRY(module_probes_collector_open(all, plan, setup.sender, &all->tasks,
                                         rate.ticks_per_second, &modules));
    if (function_plan_has_any(&plan->functions))
        TRY(functions_open(all, &all->streams, setup.search, rate.ticks_per_second));
    return plan->providers.count || plan->probes
               ? providers_open(all, setup.scope, setup.sender, &all->tasks, rate.ticks_per_second,
                                modules)
               : NULL;
}

// In the order of starting: a sample must not come before the records that explain it.
static struct error *open_each(struct collectors *all, struct collectors_setup setup)
{
    const struct recording_scope *scope = setup.scope;
    const struct plan *plan = scope->plan;
    struct sender *sender = setup.sender;
    const struct event_list *cpu_time = NULL;
    if (scope->cpu_wide_allowed)
        TRY(hotplug_open(all, &all->registry, &all->reporter));
    if (needs_kernel_modules(plan))
        kernel_modules_open(all, sender, &all->handlers);
    TRY(tasks_open(all, &all->streams, &all->reporter));
    if (plan->jvm_map)
        TRY(jvm_maps_open(all, sender, &all->tasks));
    if (!plan->whole_system)
        members_open(all, scope, &all->reporter);
    // For the whole system, the machine's activity has the CPU time.
    if (!plan->whole_system && scope->perf_allowed)
        TRY(usage_open(all, &all->registry, sender, &cpu_time));
    if (plan->machine_activity)
        TRY(activity_open(all, &all->registry, sender));
    if (plan->interrupts || plan_traces(plan, GROUP_IRQ) || plan_traces(plan, GROUP_SOFTIRQ))
        TRY(interrupts_open(all, &all->streams, &all->handlers));
    if (plan->timer_period_ns)
        TRY(timer_open(all, &all->streams, &all->sources, cpu_time));
    if (plan->pmu.sampled.count)
        TRY(overflow_open(all, &all->streams, &all->sources));
    TRY(open_tracers(all, plan));
    // The copier's rings are filled through events on whole CPUs.
    if (!scope->cpu_wide_allowed && all->streams.copier)
        TRY(hotplug_open(all, &all->registry, &all->reporter));
    if (plan->pmu.counted.count)
        TRY(pmc_open(all, &all->streams, &all->handlers, &all->sources));
    TRY(open_probes(all, setup));
    return plan->counters.paths.count ? counters_open(all, plan, sender, setup.counter_watch)
                                      : NULL;
}

struct error *collectors_create(struct collectors_setup setup, struct collectors **ret)
{
    for (;; setup.scope->ring_size /= 2) {
        CLEANUP(collectors_destroyp) struct collectors *all = allocate(1, sizeof(*all));
        task_table_init(&all->tasks);
        all->registry.scope = setup.scope;
        all->handlers.sender = setup.sender;
        all->streams =
            (struct stream_set){&all->registry, setup.sender, &all->tasks, setup.stack_tops};
        all->reporter = (struct task_reporter){setup.sender, &all->tasks, setup.files,
                                               setup.stack_tops, &all->streams};
        struct error *err = open_each(all, setup);
        if (!err)
            *ret = take_pointer(all);
        if (!err || err->number != ENOMEM || setup.scope->ring_size <= SMALLEST_RING_SIZE)
            return err;
        error_destroy(err);
    }
}

void collectors_destroy(struct collectors *collectors)
{
    // The registry goes first, as it points to event lists inside the copier and the collectors.
    event_registry_deinit(&collectors->registry);
    stream_set_deinit(&collectors->streams);
    collectors_call(collectors, close);
    vector_for_each (collector, &collectors->list)
        free(collector->state);
    vector_deinit(&collectors->list);
    task_table_deinit(&collectors->tasks);
    id_map_deinit(&collectors->reporter.map_lookups);
    handlers_deinit(&collectors->handlers);
    vector_deinit(&collectors->sources);
    free(collectors);
}

struct error *collectors_arm(struct collectors *collectors)
{
    vector_for_each (collector, &collectors->list)
        if (collector->hooks.arm)
            TRY(collector->hooks.arm(collector->state));
    return NULL;
}

uint64_t collectors_deadline_ns(const struct collectors *collectors)
{
    uint64_t earliest_ns = UINT64_MAX;
    vector_for_each (collector, &collectors->list)
        if (collector->hooks.deadline_ns)
            earliest_ns = minimum(earliest_ns, collector->hooks.deadline_ns(collector->state));
    return earliest_ns;
}

void collectors_disable(struct collectors *collectors)
{
    for (size_t i = collectors->streams.list.count; i-- > 0;)
        events_disable(&collectors->streams.list.items[i]->events);
}

void collectors_stop(struct collectors *collectors)
{
    vector_for_each (stream, &collectors->streams.list)
        stream_settle_loss(*stream);
    collectors_call(collectors, stop);
}
