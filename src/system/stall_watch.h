// Tells a process that is slow from one that is getting nowhere, for whoever is waiting for it.
//
// It has stalled if neither it nor any descendant has run for some seconds, as when it is
// suspended, frozen or deadlocked; or if a descendant has been suspended for that long.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define STALL_CHECK_INTERVAL_MS 250

// Zeroed, with `pid` set, it is ready for use. A process that cannot be seen never stalls.
struct stall_watch {
    pid_t pid;
    pid_t suspended_pid; // It or a descendant, as of the last check; or 0.
    uint64_t cpu_ns, ran_ns, unhindered_ns;
};

// To be called at about that interval.
bool stall_watch_check(struct stall_watch *watch);
