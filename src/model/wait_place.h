// Where a thread blocked, and what for, as its stack tells.
#pragma once

#include "model/timeline.h"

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

enum lock_kind {
    LOCK_UNKNOWN,
    LOCK_NONE, // Its thread is parked: on a condition variable, a barrier, or a thread's end.
    LOCK_MUTEX,
    LOCK_RWLOCK,
    LOCK_GLIBC_RWLOCK, // Its waiters sleep on two words, which follow its first 8 bytes.
    LOCK_SEMAPHORE,
};

// Of a wait on a futex or a semaphore. `object` may be NULL.
enum lock_kind lock_kind_of(const struct model *model, uint32_t stack,
                            const struct wait_object *object);
// The innermost function of a driver; or else of the kernel, apart from its code for locks, waking
// and tracing. It is one of the model's names, or NULL.
const char *kernel_function_of(const struct model *model, uint32_t stack);

// Whether the stack of a wake-up is that of sending a signal, or of ending a process.
bool wakes_by_signal(const struct model *model, uint32_t stack);
// Of the stack of a wake-up from an interrupt: the driver's function that the kernel called, or
// NULL.
const char *driver_handler_of(const struct model *model, uint32_t stack);

// The frame of a wait's `function`; or for an event, the innermost one outside the kernel, if any.
uint32_t find_asking_frame(const struct model *model, uint32_t stack, bool is_wait);
