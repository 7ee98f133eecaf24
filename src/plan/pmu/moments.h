// The moments at which --pmc reads its counters, besides every context switch.
#pragma once

#include "base/arena.h"
#include "base/vector.h"

// A zeroed struct has no moments.
struct pmc_moments {
    bool interrupts, softirqs; // The entry and the exit of each.
    bool faults;
    struct text_vector tracepoints; // Any other tracepoints, each once.
    struct arena arena;
};

void pmc_moments_deinit(struct pmc_moments *moments);

// `name` is a group of kernel events, or SUBSYSTEM:EVENT with the wildcards of a shell. An unknown
// name is a usage error, and one that this user cannot record here is a failure.
MUST_CHECK struct error *pmc_moments_add(struct pmc_moments *moments, const char *name);

// NULL if this user can read counters on events at all.
MUST_CHECK struct error *pmc_check_access(void);
