// A trace's counters as frames: filtered, and resampled to a longer interval.
#pragma once

#include "analysis/counters/frame.h"
#include "analysis/selection.h"
#include "model/counter_feed.h"

struct counter_replay {
    const struct model *model;
    const struct sample_filter *filter; // Only its times count.
    const bool *wanted;                 // For each id. NULL for all.
    // 0 keeps every reading. Otherwise a value is the mean of those in one interval, weighted by
    // their spans, and a gap if they all are. Intervals count from the filter's start. As with the
    // readings themselves, a recorded one has the time of its end; a log's has that of its start.
    uint64_t interval_ns;
    struct trace_reader *reader; // For a model that lacks the values; otherwise NULL.

    // Its own, and zero at first.
    struct counter_feed feed;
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
