// Unpacks one block of a stream, a batch of events at a time, so that its state stays in registers.
#pragma once

#include "trace/event_stream.h"
#include "trace/lane.h"

#define BATCH_EVENTS 64
#define BATCH_VALUES (4 * MAX_EVENT_FIELDS)

struct bound_layout {
    struct event_layout layout; // Has type 0 unless the stream defines a type that agrees.
    const struct event_type *type;
    size_t first_value;
};

struct block_reader {
    const struct stream_event *next, *end; // The unread events of the batch.
    struct waiting_block source;
    uint64_t left;                // After the batch.
    struct event_context context; // The last event's context, without its stack.
    struct lane tags, times, contexts, values;
    VECTOR(struct bound_layout) layouts;
    VECTOR(uint64_t) previous;
    const struct bound_layout *plain_layout; // The layout of all events in a plain batch.
    struct stream_event batch[BATCH_EVENTS];
    struct event_value batch_values[BATCH_VALUES];
};

struct block_reader *block_reader_create(struct event_stream *stream, struct waiting_block source);
void block_reader_destroy(struct block_reader *reader);

// Replaces the batch with the next. False if there is none. Where the block turns out to be
// malformed, the rest of it is counted in the stream.
bool block_reader_decode(struct block_reader *reader, struct event_stream *stream);
