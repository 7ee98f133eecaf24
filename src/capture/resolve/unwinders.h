// Spreads unwinding over threads, without changing a byte of the trace.
//
// Before the resolver reads a block of messages, these threads walk its stacks all at once, against
// the mappings, rules, frames and stacks that are known by then. They change none of those. Walks
// that meet a new address are made again once the resolver has worked out its rule. The resolver
// then takes the messages in order, and repeats a walk if its process's mappings have changed.
#pragma once

#include "binary/unwind/walk.h"
#include "capture/message.h"
#include "os/thread_pool.h"
#include "trace_writer/stack_tree.h"
#include "trace_writer/tasks.h"

// The user's part of a stack.
struct user_walk {
    enum walk_ending ending;
    process_address missed; // With WALK_LEFT_COPY.
    bool is_of_coroutine;
    process_address outermost_stack_pointer;
    uint32_t known_stack; // The stack id of the outer frames, if they have been looked up.
    // The remaining inner frames, leaf first.
    const struct walked_frame *frames;
    size_t frame_count;
};

struct unwinders;

// All three arguments must outlive the unwinders.
struct unwinders *unwinders_create(struct thread_pool *pool, const struct tasks *tasks,
                                   const struct stack_tree *stacks);
void unwinders_destroy(struct unwinders *unwinders);
DEFINE_DESTROYP(unwinders)

// Walks the stacks of a block of messages, and forgets those of the last.
void unwinders_walk_ahead(struct unwinders *unwinders, struct bytes block);
// Returns false if the caller must walk the stack itself. Ask for samples in their order.
bool unwinders_take(struct unwinders *unwinders, const struct sample_message *sample,
                    const struct process *process, struct user_walk *ret);
