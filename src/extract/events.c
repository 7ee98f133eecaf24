// The selected events. An activity with only one end among them gets the other as context: its
// time and id, so that the duration is still known.
#include "select/events.h"
#include "extract/parts.h"
#include "trace_writer/event_encoder.h"

// A filtered-out start is known to be needed only at its stop. Such starts are batched and sorted,
// since each out-of-order event would take a block of its own.
#define MAX_LATE_STARTS BLOCK_MAX_EVENTS

struct context_event {
    struct event_context context;
    uint32_t type;
    uint64_t id;
};

struct event_copier {
    struct extractor *extractor;
    struct event_encoder in_order, late;
    VECTOR(struct context_event) late_starts;
    VECTOR(struct event_layout) layouts; // By the model's id.
};

static void write_block(struct event_copier *copier, struct event_encoder *encoder)
{
    struct trace_event_block block = event_encoder_take(encoder);
    if (block.count)
        extract_row(copier->extractor, TRACE_EVENT_BLOCKS, &block);
}

static inline void encode(struct event_copier *copier, struct event_encoder *encoder,
                          const struct event_layout *layout, const struct event_context *context,
                          const struct event_value *values)
{
    if (!event_encoder_accepts(encoder, context->time_ns))
        write_block(copier, encoder);
    event_encoder_add(encoder, layout, context, values);
}

static void encode_context(struct event_copier *copier, struct event_encoder *encoder,
                           const struct context_event *event)
{
    struct event_value id = event_number(event->id);
    encode(copier, encoder, &(struct event_layout){event->type, 1}, &event->context, &id);
}

static int earliest_first(const void *left, const void *right)
{
    const struct context_event *a = left, *b = right;
    return three_way(a->context.time_ns, b->context.time_ns);
}

static void write_late_starts(struct event_copier *copier)
{
    vector_sort(&copier->late_starts, earliest_first);
    vector_for_each (start, &copier->late_starts)
        encode_context(copier, &copier->late, start);
    write_block(copier, &copier->late);
    copier->late_starts.count = 0;
}

static void add_context(struct event_copier *copier, uint32_t stop_type, enum event_opcode opcode,
                        const struct activity_end *end)
{
    struct extractor *extractor = copier->extractor;
    struct context_event event = {
        {end->time_ns, refer_to(extractor, DEFINED_THREAD, end->thread), EVENT_NO_CPU},
        refer_to(extractor, DEFINED_EVENT_TYPE,
                 context_type_id(extractor->model, stop_type, opcode)),
        end->id};
    if (!extractor->writer)
        return;
    if (opcode == OPCODE_STOP)
        encode_context(copier, &copier->in_order, &event);
    else
        vector_push(&copier->late_starts, event);
    if (copier->late_starts.count == MAX_LATE_STARTS)
        write_late_starts(copier);
}

static inline void add_event(struct event_copier *copier, const struct stream_event *event)
{
    struct extractor *extractor = copier->extractor;
    struct event_context context = event->context;
    context.thread = refer_to_thread(extractor, context.thread);
    context.stack = refer_to(extractor, DEFINED_STACK, context.stack);
    uint32_t type = refer_to(extractor, DEFINED_EVENT_TYPE, event->type_id);
    if (!extractor->writer)
        return;
    struct event_layout *layout = vector_slot(&copier->layouts, event->type_id);
    if (layout->type != type)
        *layout = event_type_layout(event->type, type);
    encode(copier, &copier->in_order, layout, &context, event->values);
    extractor->totals.events++;
    extractor->totals.rows++;
}

void extract_events(struct extractor *extractor)
{
    struct event_copier copier = {extractor};
    CLEANUP(selected_events_deinit) struct selected_events events;
    selected_events_init(&events, extractor->selection, NULL, EVENTS_WITH_WHOLE_ACTIVITIES);
    const struct event_feed *feed = &events.feed;
    event_feed_skip_to_part(&events.feed, extractor->selection->from_ns,
                            extractor->selection->to_ns, true);
    for (const struct stream_event *event; (event = selected_events_next_event(&events));) {
        if (events.is_left_out) {
            add_context(&copier, event->type_id, OPCODE_STOP, &feed->end);
            continue;
        }
        if (event->type->opcode == OPCODE_STOP && feed->start && feed->start->is_left_out)
            add_context(&copier, event->type_id, OPCODE_START, feed->start);
        add_event(&copier, event);
    }
    write_late_starts(&copier);
    write_block(&copier, &copier.in_order);
    if (extractor->writer && feed->stream.malformed_events)
        trace_write_note(extractor->writer,
                         "%s events could not be decoded, because the trace that this is an "
                         "extract of is malformed",
                         format_count(feed->stream.malformed_events).text);
    event_encoder_deinit(&copier.in_order);
    event_encoder_deinit(&copier.late);
    vector_deinit(&copier.late_starts);
    vector_deinit(&copier.layouts);
}
