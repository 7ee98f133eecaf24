// Adds events to an encoder's block several times faster than one at a time, where they have only
// numbers and share the context of the event before them.
//
// A run is a local variable, so its pointers stay in registers: the encoder's own would be read
// again after every byte that is stored. The encoder must not be used while a run is open.
#pragma once

#include "trace_writer/event_encoder.h"

#define MAX_VARINT_SIZE 10

struct event_run {
    uint8_t *tags, *times, *values;
    const uint8_t *values_limit;
    uint64_t last_ns, room, serial;
    const struct encoded_layout *by_type;
    size_t type_count;
    uint64_t *previous;
};

// The block must have an event already.
static inline struct event_run event_run_open(struct event_encoder *encoder)
{
    uint64_t room = BLOCK_MAX_EVENTS - encoder->block.count;
    vector_reserve(&encoder->tags, encoder->tags.count + room * MAX_VARINT_SIZE);
    vector_reserve(&encoder->times, encoder->times.count + room * MAX_VARINT_SIZE);
    vector_reserve(&encoder->values, BLOCK_TARGET_SIZE + MAX_EVENT_FIELDS * MAX_VARINT_SIZE);
    return (struct event_run){encoder->tags.items + encoder->tags.count,
                              encoder->times.items + encoder->times.count,
                              encoder->values.items + encoder->values.count,
                              encoder->values.items + BLOCK_TARGET_SIZE,
                              encoder->block.last_ns,
                              room,
                              encoder->serial,
                              encoder->by_type.items,
                              encoder->by_type.count,
                              encoder->previous.items};
}

static inline void event_run_close(const struct event_run *run, struct event_encoder *encoder)
{
    encoder->tags.count = (size_t)(run->tags - encoder->tags.items);
    encoder->times.count = (size_t)(run->times - encoder->times.items);
    encoder->values.count = (size_t)(run->values - encoder->values.items);
    encoder->block.last_ns = run->last_ns;
    encoder->block.count = BLOCK_MAX_EVENTS - run->room;
}

static inline uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    for (; __builtin_expect(value >= 0x80, false); value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out = (uint8_t)value;
    return out + 1;
}

// False if the event must go through the encoder: the block is full, or has yet to have its type.
// `time_ns` is not before the last event's. Each of `numbers` is read once.
static inline bool event_run_add(struct event_run *run, uint32_t type, size_t field_count,
                                 uint64_t time_ns, const volatile uint64_t *numbers)
{
    if (!run->room || run->values >= run->values_limit || type >= run->type_count ||
        run->by_type[type].block != run->serial)
        return false;
    struct encoded_layout encoded = run->by_type[type];
    run->room--;
    run->tags = put_varint(run->tags, encoded.tag);
    run->times = put_varint(run->times, time_ns - run->last_ns);
    run->last_ns = time_ns;
    uint64_t *previous = run->previous + encoded.first_value;
    for (size_t i = 0; i < field_count; i++) {
        uint64_t number = numbers[i], difference = number - previous[i];
        previous[i] = number;
        run->values = put_varint(run->values, zigzag(difference));
    }
    return true;
}
