// Asks the kernel whether events fit, by counting them on this thread for a moment.
//
// The group is not pinned. So it yields to everything that counts whole CPUs, which is how that is
// noticed, and it takes a counter from nobody.
#pragma once

#include "pmu/fit/rules.h"

enum trial_outcome {
    TRIAL_RAN,     // Or it could not be tried.
    TRIAL_REFUSED, // They would not fit an idle core.
    TRIAL_STARVED, // They would, but counters are in use.
};

// On one CPU of their PMU, or with `everywhere` on each that this thread may use.
enum trial_outcome trial_run(const struct contenders *contenders, bool everywhere);
