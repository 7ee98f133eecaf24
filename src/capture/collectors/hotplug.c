// Keeps events that belong to a CPU going when it goes offline and comes back.
//
// The kernel says nothing when it ends them, and a CPU can be back before we look at the list of
// online ones. So each CPU has a clock of its own running, and a clock that has stopped is the
// sign.
#include "capture/collectors/collector.h"
#include "capture/events.h"

struct watched_cpu {
    uint64_t clock_ns;
    bool offline;
};

struct hotplug {
    struct event_list clocks;
    VECTOR(struct watched_cpu) cpus; // By number.
};

static struct error *open_hotplug(void *state, struct capture *capture)
{
    struct hotplug *hotplug = state;
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK};
    if (!capture->cpu_wide_allowed)
        return NULL;
    vector_for_each (cpu, &capture->cpus) {
        TRY(events_open_on_cpu(&hotplug->clocks, capture, clock, (int)*cpu, NO_RING));
        vector_slot(&hotplug->cpus, *cpu)->offline = vector_last(&hotplug->clocks)->fd < 0;
    }
    return NULL;
}

static void start_hotplug(void *state, struct capture *capture)
{
    events_enable(&((struct hotplug *)state)->clocks);
}

static void report(struct capture *capture, enum incident_kind kind, int cpu)
{
    struct message when = capture_message_now(capture, MESSAGE_INCIDENT);
    when.cpu = (uint32_t)cpu;
    capture_incident(capture, when, kind, 1);
}

// A CPU that is still on its way up accepts an event, but does not start it.
static bool clock_runs(struct hotplug *hotplug, int cpu)
{
    uint64_t before_ns = events_read(&hotplug->clocks, cpu).value;
    return events_read(&hotplug->clocks, cpu).value > before_ns;
}

static void check_cpu(struct hotplug *hotplug, struct capture *capture, int cpu)
{
    struct watched_cpu *watched = &hotplug->cpus.items[cpu];
    uint64_t before_ns = watched->clock_ns;
    watched->clock_ns = events_read(&hotplug->clocks, cpu).value;
    if (!watched->offline && watched->clock_ns > before_ns)
        return;
    if (!watched->offline)
        report(capture, INCIDENT_CPU_OFFLINE, cpu);
    watched->offline = !events_revive(&hotplug->clocks, cpu) || !clock_runs(hotplug, cpu);
    if (watched->offline)
        return;
    vector_for_each (events, &capture->event_lists)
        if (*events != &hotplug->clocks)
            events_revive(*events, cpu);
    report(capture, INCIDENT_CPU_ONLINE, cpu);
    capture->cpus_returned++;
}

static void check_cpus(void *state, struct capture *capture)
{
    struct hotplug *hotplug = state;
    for (size_t i = 0; i < hotplug->clocks.count; i++)
        check_cpu(hotplug, capture, hotplug->clocks.items[i].cpu);
}

static void close_hotplug(void *state)
{
    struct hotplug *hotplug = state;
    events_close(&hotplug->clocks);
    vector_deinit(&hotplug->cpus);
}

const struct collector_type hotplug_collector = {
    .state_size = sizeof(struct hotplug),
    .is_wanted = plan_watches_cpus,
    .open = open_hotplug,
    .start = start_hotplug,
    .watch = check_cpus,
    .close = close_hotplug,
};
