// Detects brief waits: those in which the waiter, and not its waker, was the late thread.
//
// A thread that works for a second, sets a flag, and then waits a moment for another to notice it,
// was not held up by that other's second of work. No record shows the flag. But two threads seldom
// finish so close together by chance, and if they do, neither is much more to blame.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/numbers.h"

// A wait is brief if the thread's own time before it is more than this many times as long.
#define BRIEF_BESIDE_OWN_TIME 10
// A wait is also brief if the thread's previous wait was more than this many times as long.
#define BRIEF_BESIDE_WAIT 100

// The state for one thread, which starts zeroed.
struct lateness {
    uint64_t lead_ns; // The most by which own time outweighs waits, since any moment.
    uint64_t last_wait_ns;
};

// Adds time that the thread did not spend waiting for another thread.
static inline void lateness_add_own(struct lateness *lateness, uint64_t ns)
{
    lateness->lead_ns += ns;
}

// Returns whether the wait is brief. The waker's work began at most `overlap_ns` before it.
static inline bool lateness_add_wait(struct lateness *lateness, uint64_t ns, uint64_t overlap_ns)
{
    bool is_brief = minimum(lateness->lead_ns, overlap_ns) / BRIEF_BESIDE_OWN_TIME > ns ||
                    minimum(lateness->last_wait_ns, overlap_ns) / BRIEF_BESIDE_WAIT > ns;
    lateness->lead_ns -= minimum(lateness->lead_ns, ns * BRIEF_BESIDE_OWN_TIME);
    lateness->last_wait_ns = ns;
    return is_brief;
}
