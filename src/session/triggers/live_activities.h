// Pairs activities while they are recorded.
//
// Each thread's events come in blocks of their own, so a stop on one thread can be seen before its
// start on another.
#pragma once

#include "trace/activity_pairing.h"

// A zeroed one has seen nothing.
struct live_activities {
    struct activity_pairing starts, early_stops;
    uint64_t from_ns;
};

void live_activities_deinit(struct live_activities *activities);

// Events before `from_ns` have been passed over. True if `*end` completes an activity; it is then
// that activity's stop.
bool live_activities_add(struct live_activities *activities, uint64_t from_ns,
                         const struct stream_event *event, struct activity_end *end,
                         uint64_t *ret_duration_ns);
