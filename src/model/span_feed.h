// The spans that an extract stores, read a chunk at a time, so that they take no memory.
#pragma once

#include "model/scheduler_steps.h"

// Zeroed, with its model and the pool of its objects set, it is at the start.
struct span_feed {
    const struct model *model;
    struct wait_objects objects;
    VECTOR(struct span) chunk;
    size_t next_chunk, next;
};

void span_feed_deinit(struct span_feed *feed);
// It lasts until the next call. NULL at the end.
const struct span *span_feed_next(struct span_feed *feed);
