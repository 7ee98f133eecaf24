// Which of our recordings use which events. The kernel does not say who holds a counter.
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "pmu/fit.h"

struct pmu_holder {
    pid_t pid;           // Of the recorder.
    const char *session; // NULL for one in the foreground.
    const char *event;
    enum pmu_use use;
    const char *events; // Those that it is read on, as NAME,...; or NULL.
    // Of its first encoding.
    const char *pmu;
    uint32_t type;
    uint64_t config, config1;
    bool takes_counter;

    bool on_whole_cpus;
    struct id_vector pids; // Otherwise, the processes that it follows. It is in the arena too.
};

struct pmu_holders VECTOR_OF(struct pmu_holder);

// Makes known that this process uses `claimed`, until the descriptor is closed or the process
// dies. -1 if that cannot be done, which costs only the name in others' messages.
// The counters follow the threads of `pids`, or with none, of this process's children. NULL is
// whole CPUs.
int pmu_claim(const struct pmu_event_list *claimed, enum pmu_use use, const char *events,
              const struct id_vector *pids);
// Those of this user, other than this process.
void pmu_list_holders(struct arena *arena, struct pmu_holders *ret);
