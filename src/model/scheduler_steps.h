// What the scheduler did to each thread, in order of time: from our events, or from perf's
// switches.
#pragma once

#include "model/event_feed.h"
#include "model/wait_object.h"

enum thread_activity {
    ACTIVITY_RUNNING,
    ACTIVITY_READY,
    ACTIVITY_BLOCKED,
    ACTIVITY_COUNT,
};

// A stretch of a thread's life in one state. Strings are from the timeline's pool, or NULL if
// unknown.
struct span {
    uint32_t thread; // If the thread called exec, its id after the last exec.
    enum thread_activity activity;
    uint64_t start_ns, end_ns;
    uint32_t cpu; // Where it runs, or last ran.
    bool preempted;
    const struct wait_object *object; // Or NULL.

    // The remaining fields describe a blocked span.
    uint32_t stack, ending;
    const char *state, *kernel_function;
    const char *waker, *waker_kind;
    uint32_t waker_tid, waker_stack;
};

enum step_kind {
    STEP_IN,
    STEP_PREEMPTED,
    STEP_BLOCKED,
    STEP_WAKEUP,
    STEP_FOUND_READY, // The recorder found the thread in this state when it began.
    STEP_FOUND_BLOCKED,
    // The thread is about to block on an object, or to get the CPU that an object kept from it.
    STEP_WAIT_ON,
    STEP_LOCK_TAKEN, // The thread took a kernel lock after waiting for it.
};

struct step {
    enum step_kind kind;
    uint32_t thread;
    uint64_t time_ns;
    struct span details; // The step's CPU, and its details of a sleep or a waker.
};

struct step_type {
    bool known;
    enum step_kind kind;
};

struct steps {
    const struct model *model;
    struct string_pool *texts;
    struct event_feed feed;
    VECTOR(struct step_type) types;
    struct wait_objects objects;
    struct buffer text;
    const char *recent[4]; // The last text of each field, which the next one usually repeats.

    size_t next_switch, next_sample;
    struct id_vector last_samples; // By thread: 1 plus the index of its switch-out sample, or 0.
};

void steps_init(struct steps *steps, const struct model *model, struct string_pool *texts);
void steps_deinit(struct steps *steps);
// False at the end.
bool steps_next(struct steps *steps, struct step *ret);

bool event_type_makes_steps(const struct event_type *type);
bool event_type_makes_step(const struct event_type *type, enum step_kind kind);
// Whether the recorder was collecting the events that these steps come from.
bool steps_are_defined(const struct model *model, enum step_kind kind);
