// Tells a slow process from a stalled one, for a caller that is waiting for it.
//
// A process has stalled if neither it nor any descendant has run for some seconds, as when it is
// suspended, frozen or deadlocked; or if a descendant has been suspended for that long.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define STALL_CHECK_INTERVAL_MS 250

// To initialise, zero the struct and set `pid`. A process that cannot be seen never stalls.
struct stall_watch {
    pid_t pid;
    pid_t suspended_pid; // The process or descendant that was suspended at the last check, or 0.
    uint64_t cpu_ns, ran_ns, unhindered_ns;
};

// Call this about every STALL_CHECK_INTERVAL_MS.
bool stall_watch_check(struct stall_watch *watch);
