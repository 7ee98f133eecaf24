// Remembers each thread's state, from switches and wake-ups that are about to be dropped.
//
// A hung thread is the usual reason to save a circular recording, and is exactly the thread that
// has no events left in the ring.
#pragma once

#include "base/string_pool.h"
#include "trace/event_types.h"
#include "trace_writer/circular/generation_merger.h"

struct thread_standing {
    struct event_context since;
    uint64_t generation;                 // The generation of `since.stack`.
    const char *state, *kernel_function; // NULL if nothing is known.
    uint64_t start_ns, end_ns;           // Of the last thread to have this id.
};

// A zeroed struct has no threads.
struct thread_states {
    VECTOR(uint8_t) roles;                  // By type. Empty unless switches are recorded.
    VECTOR(struct thread_standing) threads; // By id.
    struct generation standing; // Generation 0: threads' stacks from dropped generations.
    struct string_pool texts;
};

void thread_states_deinit(struct thread_states *states);

static inline bool thread_states_are_wanted(const struct thread_states *states)
{
    return states->roles.count;
}

void thread_states_add_type(struct thread_states *states, const struct event_types *types,
                            uint64_t id);
void thread_states_add_thread(struct thread_states *states, const struct trace_thread *thread);
// Takes in the block's events from before `before_ns`. Blocks may come in any order.
void thread_states_add_block(struct thread_states *states, const struct event_types *types,
                             const struct trace_event_block *block, uint64_t generation,
                             uint64_t before_ns);

// Keeps the stacks that threads still need from a generation that is about to be dropped. A hung
// thread can outlast any generation.
void thread_states_keep_stacks(struct thread_states *states, const struct generation *dropped);
// For each thread whose stack belongs to `generation`, copies the stack and stores its new id in
// `stacks`, by thread. Opens the generation in `merger` if there is such a thread.
void thread_states_copy_stacks(const struct thread_states *states,
                               const struct generation *generation,
                               struct generation_merger *merger, struct id_vector *stacks);

// Ids in the output trace. The vectors are indexed by thread, and NULL if the ids are unchanged.
struct standing_ids {
    uint32_t free_type;
    const struct id_vector *threads; // A thread without an id is left out.
    const struct id_vector *stacks;
};

// Writes an event at time 0 for each thread that was alive at `start_ns`, as a recording does for
// the threads that it finds. Returns how many there are.
uint64_t thread_states_write(const struct thread_states *states, uint64_t start_ns,
                             struct standing_ids ids, struct trace_writer *writer);
