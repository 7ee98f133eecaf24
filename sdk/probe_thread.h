// A thread's own state for counting the passes of probes.
#pragma once

#define KT_PROBE_RUNTIME_
#include <kerntide/detail/probe_site.h>

#include "abi/probe_area.h"
#include "sdk/segments.h"

struct kt_probe_thread {
    struct kt_probe_area *area;
    uint32_t epoch; // The epoch of the process that owns the area.
    bool calibrating;
    uint64_t next_calibration;           // In terms of kt_probe_overhead; 0 until it is set up.
    uint64_t pair_costs[KT_PROBE_MODES]; // 0 until the mode has been used.
};

#pragma GCC visibility push(hidden)

extern _Thread_local struct kt_probe_thread kt_probe_thread
    __attribute__((tls_model("initial-exec")));

// Gives the thread an area, and measures the cost of probes if that is due. False if it has none.
bool kt_probe_thread_prepare(unsigned mode);
// Returns the probe area at this index of `kt_segments`, or NULL for a segment of another kind.
struct kt_probe_area *kt_probe_area_at(uint32_t index);

#pragma GCC visibility pop

// Adds to a word that only this thread writes. A signal cannot interrupt the add.
static inline void kt_add_own(kt_word *word, kt_word amount)
{
#ifdef __x86_64__
    __asm__("addq %1, %0" : "+m"(*word) : "er"(amount) : "cc");
#else
    __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
#endif
}

// Replaces such a word in the same way, and returns its old value.
static inline kt_word kt_swap_own(kt_word *word, kt_word value)
{
#ifdef __x86_64__
    // xchg would lock the bus. cmpxchg does not, and its result does not depend on `value`.
    for (;;) {
        kt_word old = __atomic_load_n(word, __ATOMIC_RELAXED), expected = old;
        bool done;
        __asm__ volatile("cmpxchgq %3, %1"
                         : "=@ccz"(done), "+m"(*word), "+a"(expected)
                         : "r"(value));
        if (__builtin_expect(done, true))
            return old;
    }
#else
    return __atomic_exchange_n(word, value, __ATOMIC_RELAXED);
#endif
}
