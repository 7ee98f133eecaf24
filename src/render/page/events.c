// The tables `events`, `eventTypes` and `eventFields`, and for each type, a table of its values.
#include "select/events.h"
#include "analysis/events/tally.h"
#include "analysis/events/values.h"
#include "base/text.h"
#include "render/page/parts.h"

struct written_type {
    bool is_written;
    uint32_t row;
    struct page_table *values; // NULL if it has no fields.
};

struct event_writer {
    struct page_writer *writer;
    struct page_table *events, *types, *fields;
    VECTOR(struct written_type) written; // By the model's id.
    struct buffer text;
};

static struct written_type write_type(struct event_writer *events, const struct event_type *type)
{
    struct page_writer *writer = events->writer;
    struct written_type written = {true, (uint32_t)events->types->rows};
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

static void write_event(struct event_writer *events, const struct stream_event *event,
                        uint64_t duration)
{
    struct written_type *type = vector_slot(&events->written, event->type_id);
    if (!type->is_written)
        *type = write_type(events, event->type);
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
    CLEANUP(selected_events_deinit) struct selected_events selected;
    selected_events_init(&selected, writer->selection, NULL, EVENTS_WITH_DURATIONS);
    for (const struct stream_event *event; (event = selected_events_next_event(&selected));) {
        uint64_t duration_ns;
        write_event(&events, event,
                    event_feed_duration(&selected.feed, &duration_ns) ? 1 + duration_ns : 0);
    }
    vector_deinit(&events.written);
    vector_deinit(&events.text);
}
