// A trace's counter values in order of time, read a chunk at a time, so that they take no memory.
#pragma once

#include "model/model.h"

struct counter_value {
    uint64_t time_ns, span_ns;
    double value; // NaN for a gap.
    uint32_t counter;
    uint32_t observations; // As in the row.
};

// Zeroed, with `model` set, it is at the start.
struct counter_feed {
    const struct model *model;
    VECTOR(struct counter_value) chunk;
    size_t next_chunk, next;
    uint64_t last_ns;
};

void counter_feed_deinit(struct counter_feed *feed);
// The next value, which lasts until the one after it is asked for, or NULL at the end.
const struct counter_value *counter_feed_next(struct counter_feed *feed);
