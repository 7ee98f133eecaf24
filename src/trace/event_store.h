// The types of a trace's events.
#pragma once

#include "trace/event.h"

// A zeroed one is empty.
struct event_store {
    VECTOR(struct event_type) types; // By id. One whose definition was lost has no name.
    struct arena arena;
};

void event_store_deinit(struct event_store *store);

// Copies the row, and returns false if it makes no sense. The caller checks that its id is
// plausible.
bool event_store_add_type(struct event_store *store, const struct trace_event_type *row);

bool event_store_has_activities(const struct event_store *store);

static inline bool event_block_makes_sense(const struct trace_event_block *block)
{
    // Each event has a tag of at least one byte.
    return block->count && block->count <= block->tags.size && block->last_ns >= block->time_ns;
}
