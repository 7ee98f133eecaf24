// A trace's counters as frames: filtered, and resampled to a longer interval.
#pragma once

#include "analysis/counters/frame.h"
#include "select/selection.h"

struct counter_replay {
    const struct selection *selection;
    const bool *wanted; // For each id. NULL for all.
    // 0 keeps every reading. Otherwise a value is the mean of those in one interval, weighted by
    // their spans, and a gap if they all are. Intervals count from the selection's start. As with
    // the readings themselves, a recorded one has the time of its end; a log's has that of its
    // start.
    uint64_t interval_ns;

    // Its own, and zero at first.
    struct counter_feed feed;
    const struct counter_value *next;
    uint64_t usual_step_ns;
    struct id_vector places; // For each id: its index in the frame, plus 1.
    VECTOR(double) weights;
    struct counter_frame frame;
};

void counter_replay_deinit(struct counter_replay *replay);
// It lasts until the next call. NULL at the end.
const struct counter_frame *counter_replay_next(struct counter_replay *replay);

// The median time between readings; 0 if there is only one.
uint64_t counters_usual_step_ns(const struct model *model);
struct counter_epoch counters_epoch(const struct model *model);
