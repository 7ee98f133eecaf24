// Finds the ring that the calling thread writes to, for a session.
//
// A thread has a ring of its own, so a write needs no atomic operation. A signal handler that
// interrupts a write uses another, one for each depth, so a record is never found half written.
#pragma once

#include "abi/ring.h"
#include "sdk/segments.h"

// The limit on nested writes. A write this many levels down is taken to be abandoned by a handler's
// longjmp.
#define MAX_WRITE_DEPTH 8
// A ring's `cpu` until a context record has said which thread is writing.
#define NO_CONTEXT (UINT32_MAX - 1)

// This struct is small, since a library that is loaded with dlopen has little static TLS to draw
// on.
struct kt_thread_rings {
    uint32_t epoch; // The epoch of the process that owns the rings.
    uint16_t numbers[MAX_WRITE_DEPTH][KT_MAX_SESSIONS]; // 1 plus an index of `kt_segments`, or 0.
};

#pragma GCC visibility push(hidden)

extern _Thread_local struct kt_thread_rings kt_thread_rings
    __attribute__((tls_model("initial-exec")));

// Gives the thread a ring. NULL if the session has ended, or if no ring is available, which is
// counted. Preserves errno.
struct kt_segment_use *kt_ring_arrange(unsigned slot, unsigned depth);

// Exchanges the thread's small ring for a larger one. False if there is none. Preserves errno.
bool kt_ring_enlarge(unsigned slot, unsigned depth);

#pragma GCC visibility pop

// The thread's ring, if it has one for the slot's present session. `depth` is how many writes this
// one has interrupted.
static inline struct kt_segment_use *kt_ring_find(unsigned slot, unsigned depth)
{
    unsigned number = kt_thread_rings.numbers[depth % MAX_WRITE_DEPTH][slot];
    if (!number ||
        kt_thread_rings.epoch != atomic_load_explicit(&kt_fork_state.epoch, memory_order_relaxed))
        return NULL;
    struct kt_segment_use *use = kt_segment_at(number - 1);
    const _Atomic uint32_t *generation = &kt_memory->slots[slot].generation;
    return use->generation == atomic_load_explicit(generation, memory_order_relaxed) ? use : NULL;
}
