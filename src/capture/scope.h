// What a recording covers, and what it is allowed. It is settled before any collector opens.
#pragma once

#include "capture/target/target.h"
#include "plan/plan.h"

struct recording_scope {
    const struct plan *plan;
    struct target *target;
    struct id_vector cpus, sampled_cpus; // Online or not.
    bool perf_allowed;     // If false, only what programs publish themselves can be recorded.
    bool cpu_wide_allowed; // The plan needs events on whole CPUs, and may have them.
    size_t ring_size;
};
