// The types of a trace's events.
#pragma once

#include "trace/event.h"

// A zeroed one is empty.
struct event_types {
    VECTOR(struct event_type) by_id; // A type whose definition was lost has no name.
    struct arena arena;
};

void event_types_deinit(struct event_types *types);

// Copies the row, and returns false if it makes no sense. The caller checks that its id is
// plausible.
bool event_types_add(struct event_types *types, const struct trace_event_type *row);

bool event_types_have_activities(const struct event_types *types);

static inline bool event_block_makes_sense(const struct trace_event_block *block)
{
    // Each event has a tag of at least one byte.
    return block->count && block->count <= block->tags.size && block->last_ns >= block->time_ns;
}
