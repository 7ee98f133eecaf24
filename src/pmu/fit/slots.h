// Orders a group as Intel's driver demands: top-down metrics open only behind the event `slots`.
#pragma once

#include "pmu/fit/rules.h"

// The struct starts zeroed, and must not be moved.
struct slots_group {
    struct candidate_events members; // The leader is first.
    // The encoding of each member that was added. Such a member has the event of a metric.
    struct pmu_encoding slots;
};

// Adds a `slots` for each group of events that has metrics and lacks one. A core can count only
// one, so the kernel then refuses what could not run at the same time.
void slots_group_init(struct slots_group *group, const struct candidate_events *candidates);
void slots_group_deinit(struct slots_group *group);
