// The thread that turns messages into a trace: it unwinds, names and writes.
//
// All that is slow happens here, so that the thread that drains the rings never waits for it.
#pragma once

#include "capture/queue.h"
#include "capture/stack_tops.h"
#include "trace_writer/circular/circular.h"

struct resolver;

struct resolver_setup {
    struct queue *queue;
    // The resolver's alone, from the first message that is published until it is destroyed.
    struct trace_writer *writer;
    struct stack_tops *stack_tops;
    unsigned workers;          // The threads that unwind, its own among them.
    bool expect_kernel;        // It may read the kernel's symbols while it has nothing else to do.
    struct circular *circular; // Where the writer's rows go, or NULL.
    _Atomic uint64_t *repeated_samples; // It adds those that it writes beyond one for a message.
};

MUST_CHECK struct error *resolver_create(struct resolver_setup setup, struct resolver **ret);
// Closes the queue, and waits until everything in it has been written.
void resolver_destroy(struct resolver *resolver);
DEFINE_DESTROYP(resolver)

// These may be asked from any thread.
uint64_t resolver_trace_size(const struct resolver *resolver);
bool resolver_cannot_write(const struct resolver *resolver);
