// Keeps a thread's progress towards its next sample from dying with a short-lived child.
//
// When a CPU switches between two threads whose perf contexts are clones, as a parent's and its
// child's are, the kernel swaps the contexts instead of stopping one and starting the other. If the
// child then exits, the parent is left with the child's fresh period. A thread that starts children
// more often than it is sampled is then never sampled.
//
// A context with an event that is not inherited has no clones. So once a thread has outlived a
// child, it gets such an event, which never runs. Threads that all live long keep the faster
// switch.
#pragma once

#include <linux/perf_event.h>

#include "capture/task_table.h"

struct marked_thread {
    uint32_t tid;
    int fd; // -1 if the event was refused.
};

// A zeroed struct does nothing.
struct context_swaps {
    const struct task_table *tasks;
    struct perf_event_attr marker;
    VECTOR(struct marked_thread) marked;
};

// Prevents swaps of the context that an event with `attributes` is in: before Linux 6.2, a thread
// has one for hardware events and one for the others. Only the first call counts. `swaps` must not
// move afterwards.
void context_swaps_prevent(struct context_swaps *swaps, struct task_table *tasks,
                           struct perf_event_attr attributes);
void context_swaps_deinit(struct context_swaps *swaps);
