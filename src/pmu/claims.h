// Which of our recordings use which events. The kernel does not say who holds a counter.
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "pmu/fit.h"

struct pmu_holder {
    pid_t pid;           // The recorder's.
    const char *session; // NULL for a recording in the foreground.
    const char *event;
    enum pmu_use use;
    const char *events; // The kernel events that it is read on, as NAME,...; or NULL.
    // The next four members come from the event's first encoding.
    const char *pmu;
    uint32_t type;
    uint64_t config, config1;
    bool takes_counter;

    bool on_whole_cpus;
    struct id_vector pids; // Otherwise, the processes that it follows. Stored in the arena.
};

struct pmu_holders VECTOR_OF(struct pmu_holder);

// Publishes that this process uses `claimed`, until the returned descriptor is closed or the
// process dies. Returns -1 on failure, which only keeps our name out of other recordings' messages.
// The counters follow the threads of `pids`, or this process's children if that is empty, or whole
// CPUs if it is NULL.
int pmu_claim(const struct pmu_event_list *claimed, enum pmu_use use, const char *events,
              const struct id_vector *pids);
// Lists this user's holders, other than this process.
void pmu_list_holders(struct arena *arena, struct pmu_holders *ret);
