#include "capture/priority.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/numbers.h"

// This niceness needs privileges.
#define URGENT_NICENESS (-10)
// Needs no privileges, since Linux 6.12: a thread with a shorter time slice goes first.
#define URGENT_SLICE_NS (100 * NS_PER_US)

static long apply(struct scheduling scheduling)
{
    return syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

struct scheduling priority_raise(void)
{
    struct scheduling original = {0};
    if (syscall(SYS_sched_getattr, 0, &original, sizeof(original), 0) < 0 ||
        original.policy != SCHED_OTHER)
        return (struct scheduling){0};
    struct scheduling urgent = original;
    urgent.slice_ns = URGENT_SLICE_NS;
    urgent.niceness = minimum(original.niceness, URGENT_NICENESS);
    if (apply(urgent) < 0) {
        urgent.niceness = original.niceness;
        apply(urgent);
    }
    return original;
}

void priority_restore(struct scheduling original)
{
    if (original.size)
        apply(original);
}
