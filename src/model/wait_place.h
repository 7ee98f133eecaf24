// Where a thread blocked, and what for, as its stack tells.
#pragma once

#include "model/stack_frames.h"
#include "model/timeline.h"

#define CALLERS_SHOWN 2

// Each is from the pool, or NULL if it is not known.
struct wait_place {
    const char *reason;
    const char *function; // The innermost one outside the kernel and the language's runtime.
    const char *call;     // What that called: pthread_mutex_lock, for example.
    const char *callers;  // The next few, innermost first.
    const char *stack;    // Folded, from the root.
    bool is_own;          // Whether `function` is the program's, and not merely the innermost.
};

// All but its `stack`.
struct wait_place wait_place_of(const struct model *model, const struct span *span,
                                struct string_pool *texts);
const char *wait_stack_of(const struct model *model, const struct span *span, bool shortened,
                          struct string_pool *texts);
// The `function` of an event with that stack, which is never the code that wrote the event. It is
// one of the model's names, or NULL without a stack.
const char *event_function_of(const struct model *model, uint32_t stack);

// The frame of a wait's `function`; or for an event, the innermost one outside the kernel, if any.
uint32_t find_asking_frame(const struct model *model, uint32_t stack, bool is_wait);

// The parts of those, for lock_stacks.c.
size_t count_kernel_frames(const struct stack_frames *frames);
size_t find_asking_function(const struct stack_frames *frames, size_t kernel_count);
bool function_is_scheduler(const char *name);
bool frame_writes_events(const struct stack_frame *frame);
