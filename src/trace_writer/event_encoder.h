// Packs events into a block: a run of them in order of time, which is one row of the trace.
//
// A block is decoded without any other row. docs/trace-format.md has its layout. Adding is inline,
// because it runs tens of millions of times a second.
#pragma once

#include "base/numbers.h"
#include "trace/event.h"
#include "trace/layout.h"

struct encoded_layout {
    uint64_t block; // The serial number of the last block that had this type.
    uint32_t tag, first_value;
};

// A zeroed one is empty.
struct event_encoder {
    struct buffer layouts, tags, times, contexts, values;
    struct trace_event_block block;
    uint64_t serial;
    uint32_t thread, cpu, layout_count;
    VECTOR(struct encoded_layout) by_type;
    VECTOR(uint64_t) previous; // The last value of each field.
};

void event_encoder_deinit(struct event_encoder *encoder);

// Returns the block so far. Its bytes are valid until the next event, which starts a new block.
struct trace_event_block event_encoder_take(struct event_encoder *encoder);

// If not, the block is full or the event is out of order, and the block must be taken first.
static inline bool event_encoder_accepts(const struct event_encoder *encoder, uint64_t time_ns)
{
    return !encoder->block.count ||
           (time_ns >= encoder->block.last_ns && encoder->block.count < BLOCK_MAX_EVENTS &&
            encoder->values.count < BLOCK_TARGET_SIZE);
}

// The slow parts of `event_encoder_add`.
void event_encoder_begin(struct event_encoder *encoder, const struct event_context *context);
void event_encoder_add_layout(struct event_encoder *encoder, const struct event_layout *layout);
unsigned event_encoder_add_context(struct event_encoder *encoder,
                                   const struct event_context *context);

static inline void event_encoder_add(struct event_encoder *encoder,
                                     const struct event_layout *layout,
                                     const struct event_context *context,
                                     const struct event_value *values)
{
    if (!encoder->block.count++)
        event_encoder_begin(encoder, context);
    if (layout->type >= encoder->by_type.count ||
        encoder->by_type.items[layout->type].block != encoder->serial)
        event_encoder_add_layout(encoder, layout);
    struct encoded_layout encoded = encoder->by_type.items[layout->type];
    if (context->thread != encoder->thread || context->cpu != encoder->cpu || context->stack)
        encoded.tag |= event_encoder_add_context(encoder, context);
    buffer_append_varint(&encoder->tags, encoded.tag);
    buffer_append_varint(&encoder->times, context->time_ns - encoder->block.last_ns);
    encoder->block.last_ns = context->time_ns;

    uint64_t *previous = encoder->previous.items + encoded.first_value;
    for (unsigned i = 0; i < layout->field_count; i++) {
        if (layout->variable >> i & 1) {
            buffer_append_varint(&encoder->values, values[i].size);
            buffer_append(&encoder->values, values[i].data, values[i].size);
        } else {
            buffer_append_varint(&encoder->values, zigzag(values[i].number - previous[i]));
            previous[i] = values[i].number;
        }
    }
}
