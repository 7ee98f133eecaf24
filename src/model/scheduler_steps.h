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

// Texts are from the pool given to the timeline, or NULL if they are not known.
struct span {
    uint32_t thread; // Of those that exec made of one thread, the last.
    enum thread_activity activity;
    uint64_t start_ns, end_ns;
    uint32_t cpu; // Where it runs, or last ran.
    bool preempted;
    const struct wait_object *object; // Or NULL.

    // If it is blocked.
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
    STEP_FOUND_READY, // By the recorder, as it began.
    STEP_FOUND_BLOCKED,
    STEP_WAIT_ON, // It is about to block on an object, or to get the CPU that one has kept from it.
    STEP_LOCK_TAKEN, // One of the kernel's, after a wait.
};

struct step {
    enum step_kind kind;
    uint32_t thread;
    uint64_t time_ns;
    struct span details; // Its CPU, and what it says of a sleep or of a waker.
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
    struct id_vector last_samples; // By thread, from 1: one that was taken as it switched out.
};

void steps_init(struct steps *steps, const struct model *model, struct string_pool *texts);
void steps_deinit(struct steps *steps);
// False at the end.
bool steps_next(struct steps *steps, struct step *ret);

bool event_type_makes_steps(const struct event_type *type);
bool event_type_makes_step(const struct event_type *type, enum step_kind kind);
// Whether the recorder was collecting the events that these steps come from.
bool steps_are_defined(const struct model *model, enum step_kind kind);
