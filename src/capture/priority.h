// Asks the scheduler to run the calling thread as soon as it wakes, so that it does not wait behind
// the target while the rings fill. Settings that are not permitted are skipped.
#pragma once

#include <stdint.h>

// The kernel's struct sched_attr, which glibc does not declare. Restoring a zeroed struct does
// nothing.
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t niceness;
    uint32_t priority;
    uint64_t slice_ns, deadline_ns, period_ns;
};

// Returns the previous settings. Restore them before starting a command, which would inherit the
// new ones.
struct scheduling priority_raise(void);
void priority_restore(struct scheduling original);
