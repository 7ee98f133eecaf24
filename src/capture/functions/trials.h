// Measures what a probe costs, by calling empty functions of our own that have probes.
#pragma once

#include "capture/functions/attachments.h"

#define TRIALS_OF_UPROBES ((1U << TRIAL_OF_FENTRY) - 1)

// Adds the probe points of the calibration functions. `program_fd` is kerntide's own executable.
MUST_CHECK struct error *trials_add_points(int program_fd, struct wanted_points *ret);
// The kernel function to probe for one of the other trials.
const char *trial_kernel_function(enum trial trial);

#define TRIAL_MEMORY 48

// The latest measurements, in ns. Starts zeroed.
struct trials {
    uint32_t own_ns[TRIAL_COUNT][TRIAL_MEMORY], whole_ns[TRIAL_COUNT][TRIAL_MEMORY];
    size_t counts[TRIAL_COUNT];
};

// Calls each function that the state wants `rounds` times, and updates the costs in `state`. Only
// the keeper may call this.
void trials_run(struct trials *trials, unsigned rounds, struct timing_state *state);
