// Where a thread blocked, and what for, as its stack tells.
#pragma once

#include "model/stack_frames.h"
#include "model/timeline.h"

#define CALLERS_SHOWN 2

// Each string is from the pool, or NULL if it is not known.
struct wait_place {
    const char *reason;
    const char *function; // The innermost function outside the kernel and language runtime.
    const char *call;     // What `function` called, such as pthread_mutex_lock.
    const char *callers;  // The next few callers of `function`, innermost first.
    const char *stack;    // Folded, from the root.
    bool is_own;          // Whether `function` is the program's, and not merely the innermost.
};

// Fills in every field but `stack`, which `wait_stack_of` gives.
struct wait_place wait_place_of(const struct model *model, const struct span *span,
                                struct string_pool *texts);
const char *wait_stack_of(const struct model *model, const struct span *span, bool shortened,
                          struct string_pool *texts);
// Returns an event's `function`, skipping the code that wrote the event. The name belongs to the
// model. NULL without a stack.
const char *event_function_of(const struct model *model, uint32_t stack);

// The frame of a wait's `function`; or for an event, the innermost one outside the kernel, if any.
uint32_t find_asking_frame(const struct model *model, uint32_t stack, bool is_wait);

// Helpers that lock_stacks.c shares.
size_t count_kernel_frames(const struct stack_frames *frames);
size_t find_asking_function(const struct stack_frames *frames, size_t kernel_count);
bool function_is_scheduler(const char *name);
bool frame_writes_events(const struct stack_frame *frame);
