// A source is one kind of thing that a recording collects. Adding one takes a file in this folder
// and a line in the list in sources.c.
#pragma once

#include "capture/capture.h"

struct source_type {
    size_t state_size; // Each call gets this many bytes of the source's own, zeroed at first.
    bool (*is_wanted)(const struct plan *plan); // NULL if it always is.

    // All but `close` may be NULL. A source's streams are drained and disabled for it.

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

extern const struct source_type activity_source, members_source, counters_source, hotplug_source,
    interrupts_source, kernel_modules_source, module_probes_source, providers_source, tasks_source,
    timer_source, usage_source;
extern const struct source_type overflow_source;
extern const struct source_type pmc_source;
// Those in kernel/.
extern const struct source_type disk_source, faults_source, files_source, lifecycle_source,
    module_events_source, named_tracepoints_source, network_source, switches_source,
    system_calls_source, wakeups_source;
