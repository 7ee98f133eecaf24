#include "trace_writer/event_encoder.h"

void event_encoder_deinit(struct event_encoder *encoder)
{
    vector_deinit(&encoder->layouts);
    vector_deinit(&encoder->tags);
    vector_deinit(&encoder->times);
    vector_deinit(&encoder->contexts);
    vector_deinit(&encoder->values);
    vector_deinit(&encoder->by_type);
    vector_deinit(&encoder->previous);
}

void event_encoder_begin(struct event_encoder *encoder, const struct event_context *context)
{
    encoder->layouts.count = encoder->tags.count = encoder->times.count = 0;
    encoder->contexts.count = encoder->values.count = encoder->previous.count = 0;
    encoder->layout_count = 0;
    encoder->serial++;
    encoder->block.time_ns = encoder->block.last_ns = context->time_ns;
    encoder->block.thread = encoder->thread = context->thread;
    encoder->block.cpu = encoder->cpu = context->cpu;
}

void event_encoder_add_layout(struct event_encoder *encoder, const struct event_layout *layout)
{
    *vector_slot(&encoder->by_type, layout->type) =
        (struct encoded_layout){encoder->serial, encoder->layout_count++ << TAG_LAYOUT_SHIFT,
                                (uint32_t)encoder->previous.count};
    vector_slot(&encoder->previous, encoder->previous.count + layout->field_count);
    buffer_append_varint(&encoder->layouts, layout->type);
    buffer_append_varint(&encoder->layouts, layout->field_count);
    buffer_append_varint(&encoder->layouts, layout->variable);
}

unsigned event_encoder_add_context(struct event_encoder *encoder,
                                   const struct event_context *context)
{
    unsigned tag = 0;
    if (context->thread != encoder->thread) {
        tag |= TAG_THREAD;
        buffer_append_varint(&encoder->contexts, encoder->thread = context->thread);
    }
    if (context->cpu != encoder->cpu) {
        tag |= TAG_CPU;
        buffer_append_varint(&encoder->contexts, encoder->cpu = context->cpu);
    }
    if (context->stack) {
        tag |= TAG_STACK;
        buffer_append_varint(&encoder->contexts, context->stack);
        buffer_append_varint(&encoder->contexts, context->ending);
    }
    return tag;
}

struct trace_event_block event_encoder_take(struct event_encoder *encoder)
{
    struct trace_event_block block = encoder->block;
    block.layouts = buffer_bytes(&encoder->layouts);
    block.tags = buffer_bytes(&encoder->tags);
    block.times = buffer_bytes(&encoder->times);
    block.contexts = buffer_bytes(&encoder->contexts);
    block.values = buffer_bytes(&encoder->values);
    encoder->block.count = 0;
    return block;
}
