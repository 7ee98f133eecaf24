// Counts events at the same time as each other: for a command that has yet to exec, for running
// threads, or on whole CPUs. What a thread starts later is counted too. Most groups have one
// member.
//
// The kernel's groups cannot span PMUs, so on a hybrid CPU there is one for each kind of core.
//
// A group is not pinned. A pinned event that loses its counter in a child stops that child's clocks
// too, so the loss would not show. Unpinned, the loss shows as time enabled but not running.
#pragma once

#include "capture/target/target.h"
#include "pmu/fit.h"

struct counting_scope {
    const struct target *target;
    const struct id_vector *cpus; // If not NULL, these CPUs are counted instead of the target.
    bool user_only;               // Overrides the events' own modes.
};

struct counting_event {
    int fd;
    const struct pmu_event *pmu_event; // NULL for a leader that nobody asked for.
    size_t place;                      // The index of its thread or CPU.
    bool leads, waits_for_exec;
};

// A zeroed group is closed.
struct counting_group {
    VECTOR(struct counting_event) events; // In the order of their places.
};

struct count_reading {
    bool is_open; // On at least one thread or CPU.
    uint64_t count;
    uint64_t scaled_count; // The count, scaled up as if the event had run all the time.
    uint64_t enabled_ns;   // The threads' time on CPUs, or the CPUs' time.
    uint64_t running_ns;   // The part of that time during which the event counted.
};

// Threads that have ended and CPUs that are offline are left out.
MUST_CHECK struct error *counting_group_init(struct counting_group *group,
                                             const struct pmu_event_list *pmu_events,
                                             struct counting_scope scope);
void counting_group_deinit(struct counting_group *group);

// A command's counts start at its exec instead.
void counting_group_start(const struct counting_group *group);
void counting_group_stop(const struct counting_group *group);
struct count_reading counting_group_read(const struct counting_group *group,
                                         const struct pmu_event *pmu_event);
