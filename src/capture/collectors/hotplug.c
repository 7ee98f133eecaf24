// Keeps events that belong to a CPU going when it goes offline and comes back.
//
// The kernel says nothing when it ends such events, and a CPU can be back before we look at the
// list of online ones. So each CPU has a clock of its own running, and a clock that has stopped is
// the sign.
#include "capture/collectors/collector.h"
#include "capture/collectors/tasks.h"
#include "capture/events.h"

struct watched_cpu {
    uint64_t clock_ns;
    bool offline;
};

struct hotplug {
    struct event_registry *registry;
    struct task_reporter *reporter;
    struct event_list clocks;
    VECTOR(struct watched_cpu) cpus; // By number.
};

static void start_hotplug(void *state)
{
    events_enable(&((struct hotplug *)state)->clocks);
}

static void report(struct sender *sender, enum incident_kind kind, int cpu)
{
    struct message when = sender_header(sender, MESSAGE_ROW);
    when.cpu = (uint32_t)cpu;
    send_incident(sender, when, kind, 1);
}

// A CPU that is still on its way up accepts an event, but does not start it.
static bool clock_runs(struct hotplug *hotplug, int cpu)
{
    uint64_t before_ns = events_read(&hotplug->clocks, cpu).value;
    return events_read(&hotplug->clocks, cpu).value > before_ns;
}

// Returns whether the CPU has just come back.
static bool check_cpu(struct hotplug *hotplug, int cpu)
{
    struct watched_cpu *watched = &hotplug->cpus.items[cpu];
    uint64_t before_ns = watched->clock_ns;
    watched->clock_ns = events_read(&hotplug->clocks, cpu).value;
    if (!watched->offline && watched->clock_ns > before_ns)
        return false;
    if (!watched->offline)
        report(hotplug->reporter->sender, INCIDENT_CPU_OFFLINE, cpu);
    watched->offline = !events_reopen(&hotplug->clocks, cpu) || !clock_runs(hotplug, cpu);
    if (watched->offline)
        return false;
    vector_for_each (events, &hotplug->registry->lists)
        if (*events != &hotplug->clocks)
            events_reopen(*events, cpu);
    report(hotplug->reporter->sender, INCIDENT_CPU_ONLINE, cpu);
    return true;
}

static void check_cpus(void *state)
{
    struct hotplug *hotplug = state;
    bool returned = false;
    vector_for_each (clock, &hotplug->clocks)
        returned |= check_cpu(hotplug, clock->cpu);
    // What a CPU did between coming online and our noticing is in no ring.
    if (returned && hotplug->registry->scope->plan->whole_system)
        tasks_describe_machine(hotplug->reporter);
}

static void close_hotplug(void *state)
{
    struct hotplug *hotplug = state;
    vector_deinit(&hotplug->cpus);
}

struct error *hotplug_open(struct collectors *collectors, struct event_registry *registry,
                           struct task_reporter *reporter)
{
    struct hotplug *hotplug = collectors_add(collectors, struct hotplug, .start = start_hotplug,
                                             .watch = check_cpus, .close = close_hotplug);
    *hotplug = (struct hotplug){registry, reporter};
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK};
    vector_for_each (cpu, &registry->scope->cpus) {
        TRY(events_open_on_cpu(&hotplug->clocks, registry, clock, (int)*cpu, NO_RING));
        vector_slot(&hotplug->cpus, *cpu)->offline = vector_last(&hotplug->clocks)->fd < 0;
    }
    return NULL;
}
