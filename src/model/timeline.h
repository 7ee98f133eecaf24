// Cuts each thread's life into spans in which it was running, ready or blocked.
//
// A thread is ready from when it is woken or preempted until it is on a CPU. A trace without
// wake-ups cannot tell the first of these, and counts the thread as blocked until it runs.
#pragma once

#include "model/span_feed.h"

struct life {
    uint32_t last;    // The thread that this one became through exec, or itself.
    uint32_t next;    // The first such, or 0.
    uint32_t current; // Of those that became this one, the one that the spans have reached.
    uint64_t start_ns, end_ns; // It starts at 0 if it was found running.
    bool begun;
    struct span span; // The open one.
    // A thread can be woken on its way to sleep, and still be switched out.
    bool woken_early;
    struct span early;
    // What it is about to block on, and the kernel's lock that it is trying to take. Or NULL.
    const struct wait_object *next_object, *kernel_lock;
};

struct timeline {
    struct steps steps;
    struct span_feed stored; // In place of the steps, if an extract has its spans.
    VECTOR(struct life) lives;
    size_t spans_read; // Whole ones, before any is split.
    bool has_wakeups, has_steps;
    uint32_t closed_lives;
    struct span ready[2]; // A step closes no more.
    unsigned next, count;

    // Gives each program that a thread ran its own time. Otherwise the last has all of it.
    bool splits_at_exec;
    struct span piece, rest; // The second has no thread unless it is still to come.
};

// These need no part of the model, but the first is false for an imported trace without its
// switches.
bool timeline_has_switches(const struct model *model);
bool timeline_has_wakeups(const struct model *model);

// It must not be moved.
void timeline_init(struct timeline *timeline, const struct model *model, struct string_pool *texts);
void timeline_deinit(struct timeline *timeline);
// A thread's spans come in order, and cover its life without gaps, or as much of it as an
// extract has. NULL at the end.
const struct span *timeline_next(struct timeline *timeline);

// All of a model's spans, for a reader that goes through them again and again.
struct kept_spans {
    VECTOR(struct span) all;
    struct string_pool texts;
};

// Every timeline of the model then reads them, so they must outlive its use.
void kept_spans_init(struct kept_spans *kept, struct model *model);
void kept_spans_deinit(struct kept_spans *kept);
