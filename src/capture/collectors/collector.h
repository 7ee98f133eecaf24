// A collector is one kind of thing that a recording collects. Adding one takes a file in this
// folder and a line in the list in collectors.c.
#pragma once

#include "capture/capture.h"

struct collector_type {
    size_t state_size; // Each call gets this many bytes of the collector's own, zeroed at first.
    bool (*is_wanted)(const struct plan *plan); // NULL if it always is.

    // All but `close` may be NULL. A collector's streams are drained and disabled for it.

    // Acquires everything, but collects nothing yet. `close` is called even if this fails.
    struct error *(*open)(void *state, struct capture *capture);
    // Tells how things stand before time zero: what is running, and what is loaded.
    void (*survey)(void *state, struct capture *capture);
    void (*start)(void *state, struct capture *capture);
    // Looks for changes in the machine, before the rings are drained: ten times a second, and
    // sooner if the kernel has announced one.
    void (*watch)(void *state, struct capture *capture);
    // Reads memory of its own up to `clock_ns`, as the kernel's rings just have been: at least
    // every `capture->poll_interval_ns`. Unless a flush follows, it may leave what can wait.
    void (*poll)(void *state, struct capture *capture, uint64_t clock_ns, bool flushing);
    // The time on the clock by which it needs its next `poll`.
    uint64_t (*deadline_ns)(const void *state);
    // Reports what has no ring to arrive in. Called before each flush.
    void (*drain)(void *state, struct capture *capture);
    // Called once the rings are empty for good.
    void (*stop)(void *state, struct capture *capture);
    void (*close)(void *state);
};

extern const struct collector_type activity_collector, members_collector, counters_collector,
    hotplug_collector, interrupts_collector, kernel_modules_collector, module_probes_collector,
    providers_collector, tasks_collector, timer_collector, usage_collector;
extern const struct collector_type overflow_collector;
extern const struct collector_type pmc_collector;
// Those in kernel/.
extern const struct collector_type disk_collector, faults_collector, files_collector,
    lifecycle_collector, module_events_collector, named_tracepoints_collector, network_collector,
    switches_collector, system_calls_collector, wakeups_collector;
