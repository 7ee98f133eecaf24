// Where, when and how long each event of a trace was, so that the page can go straight to any.
//
// An event's item is its index among all events, in time order. Its fields and stack stay in the
// trace, and are decoded when it is fetched.
#pragma once

#include "model/event_feed.h"

#define NO_DURATION UINT64_MAX
#define NEVER_STOPPED (UINT64_MAX - 1) // The duration of a start that has no stop.

struct event_index {
    const struct model *model;
    uint32_t count;
    uint64_t *time_ns, *duration_ns;
    uint32_t *type, *thread;
    uint16_t *cpu;
    // The starts that never stop. After the events, the columns have a row for each, like a stop at
    // the end of the trace.
    struct id_vector unstopped;
    bool *has_stacks; // By type.

    struct event_feed feed; // Positioned at item `next`.
    uint32_t next;
};

struct event_index *event_index_create(const struct model *model);
void event_index_destroy(struct event_index *index);

// The first item at or after that time.
uint32_t event_index_find(const struct event_index *index, uint64_t time_ns);
// Decodes an event, which is valid until the next call. Ascending items are the fastest.
const struct stream_event *event_index_fetch(struct event_index *index, uint32_t item);
// Like `event_index_fetch`, but without values or a stack, and so without decoding.
static inline struct stream_event event_index_outline(const struct event_index *index,
                                                      uint32_t item)
{
    static const struct event_type damaged = {DAMAGED_NAME, DAMAGED_NAME};
    uint32_t type = index->type[item];
    return (struct stream_event){{index->time_ns[item], index->thread[item], index->cpu[item]},
                                 type,
                                 type ? &index->model->event_types.by_id.items[type] : &damaged};
}

// The event that a row of the columns stands for.
static inline uint32_t event_index_item(const struct event_index *index, uint32_t row)
{
    return row < index->count ? row : index->unstopped.items[row - index->count];
}
