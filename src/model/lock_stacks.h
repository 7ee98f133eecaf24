// What the stacks of a wait and of its wake-up tell of a lock, and of the waker.
#pragma once

#include "model/model.h"
#include "model/wait_object.h"

enum lock_kind {
    LOCK_UNKNOWN,
    LOCK_NONE, // The thread waits on a condition variable, a barrier or a join.
    LOCK_MUTEX,
    LOCK_RWLOCK,
    LOCK_GLIBC_RWLOCK, // Its waiters sleep on two words, which follow its first 8 bytes.
    LOCK_SEMAPHORE,
};

// Classifies a wait on a futex or a semaphore. `object` may be NULL.
enum lock_kind lock_kind_of(const struct model *model, uint32_t stack,
                            const struct wait_object *object);
// Returns the stack's innermost function in a driver, or else in the kernel outside its locking,
// waking and tracing code. The name belongs to the model. NULL if there is none.
const char *kernel_function_of(const struct model *model, uint32_t stack);

// Whether the stack of a wake-up is that of sending a signal, or of ending a process.
bool wakes_by_signal(const struct model *model, uint32_t stack);
// Returns the driver's handler that the kernel called, in the stack of a wake-up from an interrupt,
// or NULL.
const char *driver_handler_of(const struct model *model, uint32_t stack);
