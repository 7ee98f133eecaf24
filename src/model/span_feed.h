// Streams the spans that an extract stores, holding one chunk in memory.
#pragma once

#include "model/scheduler_steps.h"

// To initialise a feed, zero it and set `model` and `objects.texts`.
struct span_feed {
    const struct model *model;
    struct wait_objects objects;
    VECTOR(struct span) chunk;
    size_t next_chunk, next;
};

void span_feed_deinit(struct span_feed *feed);
// Returns the next span, which is valid until the next call, or NULL at the end.
const struct span *span_feed_next(struct span_feed *feed);
