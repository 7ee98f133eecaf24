// Threads that share a list of independent items with the thread that calls on them.
//
// Between two calls the threads sleep, and hold no lock that anyone else takes. So whatever the
// caller does not change during a call needs no lock, and the process can be forked between calls.
#pragma once

#include <stddef.h>

#include "base/cleanup.h"
#include "base/error.h"

struct thread_pool;

// `member` is below the pool's size, and no two threads have the same one.
typedef void thread_pool_task(void *context, unsigned member, size_t item);

// `size` includes the calling thread. The other threads inherit its priority, and are named `name`.
MUST_CHECK struct error *thread_pool_create(unsigned size, const char *name,
                                            struct thread_pool **ret);
void thread_pool_destroy(struct thread_pool *pool);
DEFINE_DESTROYP(thread_pool)

unsigned thread_pool_size(const struct thread_pool *pool);

enum item_cost {
    ITEM_TAKES_MICROSECONDS, // A short list of such items wakes no thread.
    ITEM_TAKES_MILLISECONDS,
};

// Returns when `task` has run for each item below `count`.
void thread_pool_run(struct thread_pool *pool, size_t count, enum item_cost cost,
                     thread_pool_task *task, void *context);
