// One CPU's group of perf events: the triggers, then the events that each of them reads.
//
// The group is pinned, so it is never multiplexed: all of it runs, or the kernel says that it does
// not.
#pragma once

#include "capture/collectors/pmc/accounting.h"
#include "capture/collectors/pmc/choice.h"
#include "capture/collectors/pmc/triggers.h"
#include "capture/ring.h"

// A zeroed group is closed.
struct counter_group {
    VECTOR(int) members;
    size_t trigger_count;
    uint32_t pmu_events;   // A bit for each of the choice's named events that is in the group.
    int initial_sample_fd; // Takes one sample, to tell which thread is on the CPU at the start.
};

// Leaves the group disabled, or closed if the CPU is offline. An event that this CPU cannot count
// is left out with a note, and under `strict` is an error.
MUST_CHECK struct error *counter_group_open(struct counter_group *group, const struct ring *ring,
                                            const struct pmc_choice *choice,
                                            const struct triggers *triggers, bool strict);
void counter_group_close(struct counter_group *group);

void counter_group_enable(const struct counter_group *group);
void counter_group_disable(const struct counter_group *group);

// Fills in the running totals. False if the group has lost its counters or its CPU.
bool counter_group_read(const struct counter_group *group, struct reading *ret);

enum group_sample {
    SAMPLE_OF_INITIAL_THREAD,
    SAMPLE_OF_SWITCH,
    SAMPLE_WITH_FIELDS,
    SAMPLE_OF_BROKEN_GROUP,
};

// Decodes a reading from the ring's oldest record, a sample. `raw` gets the sample's tracepoint
// fields, if any.
enum group_sample counter_group_decode(const struct counter_group *group, const struct ring *ring,
                                       struct buffer *raw, struct reading *ret);
