// Streams a trace's counter values in time order, holding one chunk in memory.
#pragma once

#include "model/model.h"

struct counter_value {
    uint64_t time_ns, span_ns;
    double value; // NaN for a gap.
    uint32_t counter;
    uint32_t observations; // As in the row.
};

// To initialise a feed, zero it and set `model`.
struct counter_feed {
    const struct model *model;
    VECTOR(struct counter_value) chunk;
    size_t next_chunk, next;
    uint64_t last_ns;
};

void counter_feed_deinit(struct counter_feed *feed);
// Returns the next value, which is valid until the next call, or NULL at the end.
const struct counter_value *counter_feed_next(struct counter_feed *feed);
