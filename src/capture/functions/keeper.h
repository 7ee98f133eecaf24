// A small process that holds a recording's probes, calibrates them, and removes them.
//
// The keeper ends when the recorder does, however that ends, so nothing stays defined after a
// SIGKILL. It also spares the recorder the wait for the kernel, which takes a tenth of a second to
// let go of each tracepoint. The target's breakpoints are gone before that.
#pragma once

#include <sys/types.h>

#include "capture/functions/layout.h"
#include "system/tracepoints/probe_group.h"

// A zeroed keeper was never started.
struct keeper {
    pid_t pid;
    int socket;
};

// `state` must be memory that a child shares.
MUST_CHECK struct error *keeper_init(struct keeper *keeper, const struct probe_group *group,
                                     struct timing_state *state);
// With `waits`, the probes are gone when it returns.
void keeper_deinit(struct keeper *keeper, bool waits);

// Makes the keeper hold a copy of `fd` until it ends.
MUST_CHECK struct error *keeper_hold(const struct keeper *keeper, int fd);
// Returns once the costs in the state are known.
MUST_CHECK struct error *keeper_calibrate(const struct keeper *keeper);
// Asks the keeper to measure the costs again, and does not wait.
void keeper_recalibrate(const struct keeper *keeper);
