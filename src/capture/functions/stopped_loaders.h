// The keeper's part of loader_hold.h. It stops a waiting thread as a debugger would, which lets the
// thread leave its BPF program, and detaches once the thread's ticket is served.
//
// A parent is not told of such a stop, and it ends if the keeper does. A thread that already has a
// debugger goes on waiting in BPF.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "capture/functions/layout.h"

#define MAX_STOPPED_LOADERS 1024

// A zeroed struct has no stopped threads.
struct stopped_loaders {
    __u64 waiter_ids[MAX_STOPPED_LOADERS]; // What each thread had in its waiter slot.
    size_t count;
};

// Stops the threads that are waiting, and resumes those whose tickets have been served.
void stopped_loaders_update(struct stopped_loaders *loaders, struct timing_state *state);
