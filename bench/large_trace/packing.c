#include "packing.h"

#define MEAN_GAP_NS 1000

uint32_t define_event(struct packing *packing, struct event_type type)
{
    uint32_t id = (uint32_t)maximum(packing->layouts.count, (size_t)1);
    AUTO_VECTOR struct buffer fields = {0};
    event_type_encode_fields(&type, &fields);
    trace_write(packing->trace->writer, TRACE_EVENT_TYPES,
                &(struct trace_event_type){id, type.level, 0, type.opcode, type.provider, type.name,
                                           buffer_bytes(&fields)});
    *vector_slot(&packing->layouts, id) = event_type_layout(&type, id);
    return id;
}

static void write_block(struct packing *packing, struct event_encoder *encoder)
{
    if (!encoder->block.count)
        return;
    struct trace_event_block block = event_encoder_take(encoder);
    trace_write(packing->trace->writer, TRACE_EVENT_BLOCKS, &block);
}

uint64_t flush_events(struct packing *packing)
{
    for (size_t i = 0; i < packing->encoder_count; i++)
        write_block(packing, &packing->encoders[i]);
    trace_writer_flush(packing->trace->writer);
    return packing->flushed_ns = packing->time_ns;
}

void add_event(struct packing *packing, uint32_t type, struct event_context context,
               const struct event_value *values)
{
    if (packing->written == packing->trace->rows)
        return;
    packing->written++;
    struct event_encoder *encoder = &packing->encoders[context.thread % packing->encoder_count];
    context.time_ns = packing->time_ns += random_below(packing->trace, (size_t)2 * MEAN_GAP_NS);
    if (!event_encoder_accepts(encoder, context.time_ns))
        write_block(packing, encoder);
    event_encoder_add(encoder, &packing->layouts.items[type], &context, values);
    if (packing->time_ns - packing->flushed_ns >= FLUSH_PERIOD_NS)
        flush_events(packing);
}
