// Reads blocks of events as one sequence in order of time. Events of one moment come in the order
// in which they were written. A block is unpacked only while its events are due.
#pragma once

#include "trace/event_types.h"

struct stream_event {
    struct event_context context;
    uint32_t type_id; // 0 if its definition was lost. It then has no fields, and is [damaged].
    const struct event_type *type;
    const struct event_value *values;
};

// A thread or a stack at or above its limit is read as 0, so that each can index an array.
struct id_limits {
    size_t threads, stacks;
};

struct waiting_block {
    const struct trace_event_block *block; // A stream has its own copy.
    uint64_t order;                        // The block's place in the order of writing.
};

struct open_block {
    uint64_t time_ns; // The time of the block's next event.
    uint64_t order;
    struct block_reader *reader;
};

#define MERGED_EVENTS 128

struct event_stream {
    const struct event_types *types;
    struct id_limits limits;
    // Events from then on are held back; UINT64_MAX for none. Lower it only when none is due.
    uint64_t before_ns;
    VECTOR(struct waiting_block) waiting; // The latest first, if it is sorted.
    bool is_sorted;
    VECTOR(struct open_block) open;                // A heap.
    VECTOR(const struct event_type *) type_copies; // The copies do not move as types are added.
    struct arena arena;
    uint64_t malformed_events; // Passed over so far.

    size_t next, count;
    const struct stream_event *merged[MERGED_EVENTS];
};

// While the stream is read, types may only be added.
void event_stream_init(struct event_stream *stream, const struct event_types *types,
                       struct id_limits limits);
void event_stream_deinit(struct event_stream *stream);

// Adds a copy of the block.
void event_stream_add(struct event_stream *stream, const struct trace_event_block *block,
                      uint64_t order);

// The slow part of `event_stream_next`. False if no more are due.
bool event_stream_merge_more(struct event_stream *stream);

// The next event, which lasts until the next call, or NULL if no more are due.
static inline const struct stream_event *event_stream_next(struct event_stream *stream)
{
    return stream->next < stream->count || event_stream_merge_more(stream)
               ? stream->merged[stream->next++]
               : NULL;
}

struct loss_event {
    struct stream_event event;
    struct event_value values[3];
};

uint64_t count_lost_events(const struct trace_incident *incidents, size_t count);
const char *event_loss_reason(const struct trace_incident *loss);
// A loss in the shape of an event, for readers that have no other shape.
const struct stream_event *loss_as_event(const struct trace_incident *loss,
                                         struct loss_event *room);
extern const struct event_type lost_event_type;

// An array's element, widened as a field of its kind would be.
static inline uint64_t event_element(const struct event_field *field, struct event_value array,
                                     size_t index)
{
    uint64_t value = 0;
    unsigned spare_bits = 64 - 8 * field->element_size;
    memcpy(&value, array.data + index * field->element_size, field->element_size);
    return field->kind == FIELD_SIGNED ? (uint64_t)((int64_t)(value << spare_bits) >> spare_bits)
                                       : value;
}

// A number of any kind.
static inline double event_real(enum field_kind kind, uint64_t number)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } as = {number};
    return kind == FIELD_FLOAT    ? as.single
           : kind == FIELD_DOUBLE ? as.real
           : kind == FIELD_SIGNED ? (double)(int64_t)number
                                  : (double)number;
}
