// Perf events: one kind of event, opened on as many threads and CPUs as it takes.
#pragma once

#include <linux/perf_event.h>

#include "base/arena.h"
#include "capture/scope.h"

#define ANY_CPU (-1)
#define NO_RING (-1)

struct event_reading {
    uint64_t value, running_ns, lost;
};

// What ties an event to BPF. Either descriptor may be 0, for none.
struct event_bpf {
    int program_fd; // Runs at each sample.
    int outputs_fd; // A map in which programs find the event, by its CPU.
};

struct event {
    int fd; // -1 while its CPU is offline.
    int cpu, ring_fd;
    int cgroup_fd; // The control group that the event is limited to, or -1.
    bool cpu_wide;
    bool paused;
    struct perf_event_attr *attributes;
    struct event_bpf bpf;
    struct event_reading earlier; // From before its CPU last went offline.
};

// A zeroed list is empty. Opening adds it to the registry, so it must not move.
struct event_list VECTOR_OF(struct event);

// The lists that a recording has opened, so that a CPU that comes back gets all its events again.
struct event_registry {
    const struct recording_scope *scope;
    VECTOR(struct event_list *) lists;
    struct arena arena;
};

// Closes every list.
void event_registry_deinit(struct event_registry *registry);

// With `attributes.disabled`, the next two functions open the events paused.

// Follows the target on `cpu`. If that is the whole system, this is `events_open_on_cpu`.
MUST_CHECK struct error *events_open_on_target(struct event_list *events,
                                               struct event_registry *registry,
                                               struct perf_event_attr attributes, int cpu,
                                               int ring_fd);
// Follows whatever runs on `cpu`. If it is offline, the event waits for `events_reopen`.
MUST_CHECK struct error *events_open_on_cpu(struct event_list *events,
                                            struct event_registry *registry,
                                            struct perf_event_attr attributes, int cpu,
                                            int ring_fd);
// Ties BPF to the events from `first` on, and to the copies that threads inherit later.
MUST_CHECK struct error *events_serve_bpf(struct event_list *events, size_t first,
                                          struct event_bpf bpf);
void events_close(struct event_list *events);

// Events on a command that has not been released wait for its exec instead. Paused ones stay off.
void events_enable(const struct event_list *events);
void events_disable(const struct event_list *events);
// Pauses or resumes `count` events from `first`, with all the copies that threads have inherited.
// Each keeps what is left of its period.
void events_pause(struct event_list *events, size_t first, size_t count, bool paused);
// Sums the events on `cpu`, or all events for ANY_CPU.
struct event_reading events_read(const struct event_list *events, int cpu);

// The kernel ends a CPU's own events for good when it goes offline. This opens and enables them
// again. False if the CPU is still offline.
bool events_reopen(struct event_list *events, int cpu);
