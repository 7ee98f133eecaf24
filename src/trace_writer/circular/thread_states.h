// Remembers how each thread stood, from switches and wake-ups that are about to be dropped.
//
// A thread that has hung is the usual reason to save a circular recording, and is just the one that
// has no events left in it.
#pragma once

#include "base/string_pool.h"
#include "trace/event_types.h"
#include "trace_writer/writer.h"

struct thread_standing {
    struct event_context since;
    uint64_t generation;                 // Of its stack.
    const char *state, *kernel_function; // NULL if nothing is known.
    uint64_t start_ns, end_ns;           // Of the last thread to have this id.
};

// A zeroed one knows of no thread.
struct thread_states {
    VECTOR(uint8_t) roles;                  // By type. Empty unless switches are recorded.
    VECTOR(struct thread_standing) threads; // By id.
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

// Writes an event at time 0 for each thread that was alive at `start_ns`, as a recording does for
// the threads that it finds. Its type gets the id `free_type_id`. `stacks` has their ids in
// that trace, by thread, or is NULL if those are the same. Returns how many there are.
uint64_t thread_states_write(const struct thread_states *states, const struct id_vector *stacks,
                             uint64_t start_ns, uint32_t free_type_id, struct trace_writer *writer);
