// A trace's counters as frames: filtered, and resampled to a longer interval.
#pragma once

#include "analysis/counters/frame.h"
#include "select/selection.h"

struct counter_replay {
    const struct selection *selection;
    const bool *wanted; // For each id. NULL for all.
    // 0 keeps every reading. Otherwise each value is the weighted mean of the readings in one
    // interval, or a gap if all of those are gaps. Intervals count from the selection's start. A
    // frame has the time of its interval's end in a recording, and of its start in a counter log.
    uint64_t interval_ns;

    // Private state, which starts zeroed.
    struct counter_feed feed;
    const struct counter_value *next;
    uint64_t usual_step_ns;
    struct id_vector places; // For each id: its index in the frame, plus 1.
    VECTOR(double) weights;
    struct counter_frame frame;
};

void counter_replay_deinit(struct counter_replay *replay);
// Returns the next frame, which is valid until the next call, or NULL at the end.
const struct counter_frame *counter_replay_next(struct counter_replay *replay);

// The median time between readings; 0 if there is only one.
uint64_t counters_usual_step_ns(const struct model *model);
struct counter_epoch counters_epoch(const struct model *model);
