// The spans that an extract stores, read a chunk at a time, so that they take no memory.
#pragma once

#include "model/scheduler_steps.h"

// Zeroed, with the first two set, it is at the start.
struct span_feed {
    const struct model *model;
    struct string_pool *texts;
    VECTOR(struct span) chunk;
    size_t next_chunk, next;
};

void span_feed_deinit(struct span_feed *feed);
// It lasts until the next call. NULL at the end.
const struct span *span_feed_next(struct span_feed *feed);
