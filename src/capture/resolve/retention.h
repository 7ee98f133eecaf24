// Keeps the resolver's tables flat in a circular recording, whatever comes and goes.
//
// Stacks, frames, functions and modules start afresh whenever they have grown large: see
// trace_writer/circular/generation.h. Threads give their ids to later ones. Binaries and generated
// code are let go once no process has them.
#pragma once

#include "capture/resolve/handlers.h"
#include "capture/resolve/task_messages.h"
#include "capture/resolve/user_frames.h"
#include "trace_writer/stack_tree.h"

// Zeroed, with the pointers set, it is ready for use. The definitions must have a `circular`.
struct retention {
    struct definitions *definitions;
    struct live_tasks *tasks;
    struct kernel_frames *kernel_frames;
    struct user_frames *user_frames;
    const struct defined_handlers *handlers;
    struct stack_tree *stacks;

    uint64_t first_size;  // Of the generation, as it started.
    size_t swept_objects; // The files and generated code that the last sweep left.
};

bool retention_generation_is_full(const struct retention *retention);
// No row that has a stack may be waiting to be written. The `carried` stacks get new ids.
void retention_start_generation(struct retention *retention, uint64_t now_ns,
                                struct id_vector *carried);
// After a flush.
void retention_sweep(struct retention *retention);
