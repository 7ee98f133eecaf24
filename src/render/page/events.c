// The tables `events`, `eventTypes` and `eventFields`, and for each type, a table of its values.
#include "model/events.h"
#include "analysis/events/filter.h"
#include "analysis/events/tally.h"
#include "analysis/events/values.h"
#include "base/text.h"
#include "render/page/parts.h"

struct written_type {
    bool is_written;
    uint32_t row;
    int duration_field;
    struct page_table *values; // NULL if it has no fields.
};

struct event_writer {
    struct page_writer *writer;
    struct page_table *events, *types, *fields;
    VECTOR(struct written_type) written; // By the model's id.
    struct activity_pairing pairing;
    struct buffer text;
};

static int find_duration_field(const struct event_type *type)
{
    int field = event_type_find_field(type, "duration_ns");
    field = field < 0 ? event_type_find_field(type, "latency_ns") : field;
    return field >= 0 && type->fields[field].kind <= FIELD_SIGNED &&
                   !field_is_variable(&type->fields[field])
               ? field
               : -1;
}

static struct written_type write_type(struct event_writer *events, const struct event_type *type)
{
    struct page_writer *writer = events->writer;
    struct written_type written = {true, (uint32_t)events->types->rows, find_duration_field(type)};
    page_put_row(events->types, writer_text(writer, type->provider),
                 writer_text(writer, type->name),
                 writer_text(writer, type->level < LEVEL_LIMIT ? level_names[type->level] : NULL),
                 writer_text(writer, opcode_name(type->opcode)));
    AUTO_VECTOR struct buffer columns = {0};
    for (unsigned i = 0; i < type->field_count; i++) {
        const struct event_field *field = &type->fields[i];
        page_put_row(events->fields, written.row, writer_text(writer, field->name),
                     field_is_variable(field) ? FIELD_TEXT : field->kind);
        buffer_printf(&columns, "%s%uLow %uHigh", i ? " " : "", i, i);
    }
    AUTO_FREE char *name = text_format("values%u", written.row);
    written.values = columns.count ? writer_add_table(writer, name, buffer_text(&columns)) : NULL;
    return written;
}

// Text, bytes and arrays are stored as the command line would show them.
static void write_values(struct event_writer *events, struct page_table *table,
                         const struct stream_event *event)
{
    uint64_t row[2 * MAX_EVENT_FIELDS];
    for (size_t i = 0; i < event->type->field_count; i++) {
        const struct event_field *field = &event->type->fields[i];
        uint64_t bits = event->values[i].number;
        if (field_is_variable(field)) {
            events->text.count = 0;
            append_bare_value(&events->text, field, event->values[i]);
            bits = writer_text(events->writer, buffer_text(&events->text));
        }
        row[2 * i] = (uint32_t)bits;
        row[2 * i + 1] = bits >> 32;
    }
    page_put_values(table, row, 2 * (size_t)event->type->field_count);
}

// For the stop of an activity, 1 plus how long that took; otherwise 0.
static uint64_t pair_activity(struct event_writer *events, const struct stream_event *event,
                              const struct event_thread *thread)
{
    struct activity_end start, end = activity_end_of(&events->pairing, event, thread);
    if (event->type->opcode == OPCODE_START)
        activity_start(&events->pairing, &end);
    else if (activity_stop(&events->pairing, &end, &start))
        return 1 + activity_duration_ns(&start, &end);
    return 0;
}

static void write_event(struct event_writer *events, const struct stream_event *event,
                        uint64_t duration)
{
    struct written_type *type = vector_slot(&events->written, event->type_id);
    if (!type->is_written)
        *type = write_type(events, event->type);
    if (!event->type->opcode && type->duration_field >= 0 &&
        event->values[type->duration_field].number < INT64_MAX)
        duration = 1 + event->values[type->duration_field].number;
    const struct event_context *context = &event->context;
    page_put_row(events->events, context->time_ns, type->row,
                 writer_thread(events->writer, context->thread), page_cpu(context->cpu),
                 writer_node(events->writer, context->stack, context->ending), duration);
    if (type->values)
        write_values(events, type->values, event);
}

void write_events(struct page_writer *writer)
{
    struct event_writer events = {
        writer,
        writer_add_table(writer, "events", "time type thread cpu node duration"),
        writer_add_table(writer, "eventTypes", "provider name level opcode"),
        writer_add_table(writer, "eventFields", "type name kind"),
    };
    CLEANUP(event_filter_deinit) struct event_filter filter = {writer->filter};
    CLEANUP(event_threads_deinit) struct event_threads threads;
    CLEANUP(event_stream_deinit) struct event_stream stream;
    event_threads_init(&threads, writer->model);
    // An activity may have started before the page does.
    bool from_start = event_store_has_activities(&writer->model->events);
    model_stream_events(writer->model, from_start ? 0 : writer->filter->from_ns, &stream);
    for (const struct stream_event *event; (event = event_stream_next(&stream));) {
        if (writer->filter->has_to && event->context.time_ns >= writer->filter->to_ns)
            break;
        const struct event_thread *thread = &threads.threads[event->context.thread];
        uint64_t duration = event->type->opcode ? pair_activity(&events, event, thread) : 0;
        if (event_filter_allows(&filter, event, thread))
            write_event(&events, model_mask_event(writer->model, event), duration);
    }
    vector_deinit(&events.written);
    activity_pairing_deinit(&events.pairing);
    vector_deinit(&events.text);
}
