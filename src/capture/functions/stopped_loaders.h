// The keeper's part of loader_hold.h. It stops a waiting thread as a debugger would, which lets the
// thread leave its BPF program, and detaches once the thread's ticket is served.
//
// A parent is not told of such a stop, and it ends if the keeper does. A thread that has a debugger
// already goes on waiting in BPF.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "capture/functions/layout.h"

#define MAX_STOPPED_LOADERS 1024

// A zeroed one has none.
struct stopped_loaders {
    __u64 seated[MAX_STOPPED_LOADERS]; // What each had in its seat.
    size_t count;
};

// Stops those that wait, and lets go those that have been served.
void stopped_loaders_update(struct stopped_loaders *loaders, struct timing_state *state);
