// A trace's counter values, read a chunk at a time, so that they take no memory.
#pragma once

#include "model/model.h"

struct counter_feed {
    const struct model *model;
    // The model's, for one that lacks the values. If NULL, they come from the model.
    struct trace_reader *reader;

    // Its own, and zero at first.
    VECTOR(struct model_counter_value) chunk;
    size_t next;
    uint64_t last_ns;
    bool has_begun;
};

void counter_feed_deinit(struct counter_feed *feed);
// The next value, or NULL at the end. It stays the next one until `counter_feed_advance`.
const struct model_counter_value *counter_feed_peek(struct counter_feed *feed);

static inline void counter_feed_advance(struct counter_feed *feed)
{
    feed->next++;
}

struct model_counter_value counter_value_of_row(const struct trace_counter_value *row);
