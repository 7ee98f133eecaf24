// What Linux's PMU drivers accept and refuse when an event is opened. Each rule names the kernel's
// function that has it, in Linux 6.12 unless it says otherwise.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_PMUS 8
#define MAX_GROUP_SIZE 64
#define ANY_CPU (-1)

struct pmu {
    char name[64], driver[32];
    uint32_t type;
    unsigned counters; // The general ones.
    int first_cpu;     // ANY_CPU unless it is of one kind of core,
    int last_cpu;      // which has these two and all between.
};

struct machine {
    struct pmu pmus[MAX_PMUS];
    size_t pmu_count;
    unsigned linux_version; // 601 or 612.
};

struct event {
    struct perf_event_attr attributes;
    bool follows_thread;
    int cpu;
    // The driver fills these in.
    const struct pmu *pmu; // NULL for an event that no mock PMU takes.
    uint64_t code;         // The raw one, even for a generic event.
};

// The group that an event is to join, leader first. It is empty for a leader.
struct group {
    const struct event *members[MAX_GROUP_SIZE];
    size_t count;
};

// Returns 0 or an errno.
int drivers_admit(const struct machine *machine, struct event *event, const struct group *group);
