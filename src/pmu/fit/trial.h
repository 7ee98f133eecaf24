// Asks the kernel whether events fit, by counting them on this thread for a moment.
//
// The group is not pinned. So it yields to everything that counts whole CPUs, which is how that is
// noticed, and it cannot evict another program's counters.
#pragma once

#include "pmu/fit/rules.h"

enum trial_outcome {
    TRIAL_RAN,     // Also returned if no trial was possible.
    TRIAL_REFUSED, // The events would not fit an idle core.
    TRIAL_STARVED, // The events would fit, but counters are in use.
};

// Tries the events on one CPU of their PMU, or with `everywhere` on each CPU that this thread may
// use.
enum trial_outcome trial_run(const struct candidate_events *candidates, bool everywhere);
