// Cuts each thread's life into spans in which it was running, ready or blocked.
//
// A thread is ready from when it is woken or preempted until it is on a CPU. In a trace without
// wake-ups, a woken thread counts as blocked until it runs.
#pragma once

#include "model/span_feed.h"

struct life {
    uint32_t last;             // The thread that this one became through exec, or itself.
    uint32_t next;             // The thread that the next exec made of this one, or 0.
    uint32_t current;          // The thread in this exec chain that the spans have reached.
    uint64_t start_ns, end_ns; // The start is 0 if the thread predates the trace.
    bool begun;
    struct span span; // The span that is still open.
    // A thread can be woken on its way to sleep, and still be switched out.
    bool woken_early;
    struct span early;
    // The object that the thread is about to block on, and the kernel lock that it is trying to
    // take. Either may be NULL.
    const struct wait_object *next_object, *kernel_lock;
};

struct timeline {
    struct steps steps;
    struct span_feed stored; // In place of the steps, if an extract has its spans.
    VECTOR(struct life) lives;
    size_t spans_read; // Counted before spans are split at an exec.
    bool has_wakeups, has_steps;
    uint32_t closed_lives;
    struct span ready[2]; // One step closes at most two spans.
    unsigned next, count;

    // Whether each program that a thread ran gets its own spans. Otherwise the last gets them all.
    bool splits_at_exec;
    struct span piece, rest; // A span split at an exec. `rest.thread` is 0 if none remains.
};

// These need no part of the model, except that `timeline_has_switches` is false for an imported
// trace until MODEL_SWITCHES is loaded.
bool timeline_has_switches(const struct model *model);
bool timeline_has_wakeups(const struct model *model);

// The timeline must not be moved after this call.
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

// Caches the model's spans. Every later timeline of the model reads them, so `kept` must outlive
// those timelines.
void kept_spans_init(struct kept_spans *kept, struct model *model);
void kept_spans_deinit(struct kept_spans *kept);
