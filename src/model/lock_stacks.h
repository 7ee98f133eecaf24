// What the stacks of a wait and of its wake-up tell of a lock, and of the waker.
#pragma once

#include "model/model.h"
#include "model/wait_object.h"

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
