#include "capture/sender.h"

#include "base/text.h"
#include "trace/schema.h"

void sender_deinit(struct sender *sender)
{
    vector_deinit(&sender->notes);
    arena_deinit(&sender->arena);
}

// What a column of `row` points at, if it is of text or bytes.
static struct bytes contents_of(const union trace_row *row, const struct column_schema *column)
{
    const void *member = (const char *)row + column->offset;
    const char *text = column->encoding == ENCODING_TEXT ? *(const char *const *)member : NULL;
    return column->encoding == ENCODING_BYTES
               ? *(const struct bytes *)member
               : (struct bytes){(const uint8_t *)text, text ? strlen(text) + 1 : 0};
}

void send_row(struct sender *sender, enum trace_table table, union trace_row row)
{
    const struct column_schema *columns = trace_schema(table)->columns;
    size_t size = 0;
    for (const struct column_schema *column = columns; column->name; column++)
        size += contents_of(&row, column).size;
    struct row_message *message =
        send_message(sender, (struct message){.kind = MESSAGE_ROW}, sizeof(*message) + size);
    message->table = table;
    message->row = row;
    char *next = (char *)(message + 1);
    for (const struct column_schema *column = columns; size && column->name; column++) {
        struct bytes contents = contents_of(&row, column);
        if (!contents.size)
            continue;
        // Both kinds of member start with their pointer.
        memcpy((char *)&message->row + column->offset, &next, sizeof(next));
        next = mempcpy(next, contents.data, contents.size);
    }
    sender->sent.of_pmc |= table == TRACE_PMC_SOURCES;
}

static struct incident_message *add_incident(struct sender *sender, struct message when,
                                             enum incident_kind kind, uint64_t count,
                                             const char *text)
{
    when.kind = MESSAGE_INCIDENT;
    size_t text_size = strlen(text) + 1;
    struct incident_message *message = send_message(sender, when, sizeof(*message) + text_size);
    *message = (struct incident_message){message->header, kind, .count = count};
    memcpy(message->text, text, text_size);
    if (kind == INCIDENT_RING_FULL || kind == INCIDENT_QUEUE_FULL)
        sender->sent.lost_samples += count;
    else if (incident_loses_events(kind))
        sender->sent.lost_events += count;
    return message;
}

void send_incident(struct sender *sender, struct message when, enum incident_kind kind,
                   uint64_t count)
{
    add_incident(sender, when, kind, count, "");
}

void send_thread_incident(struct sender *sender, struct message since, uint64_t span_ns,
                          enum incident_kind kind, uint64_t count)
{
    struct incident_message *message = add_incident(sender, since, kind, count, "");
    message->of_thread = true;
    message->span_ns = span_ns;
}

void send_note(struct sender *sender, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    vector_for_each (note, &sender->notes)
        if (text_equal(*note, text))
            return;
    vector_push(&sender->notes, arena_copy_text(&sender->arena, text));
    add_incident(sender, sender_header(sender, MESSAGE_INCIDENT), INCIDENT_NOTE, 0, text);
}

void send_refusal(struct sender *sender, struct error *refusal, const char *instead)
{
    if (refusal)
        send_note(sender, "%s: %s", instead, refusal->message);
    error_destroy(refusal);
}

struct error *sender_fall_back(struct sender *sender, struct error *refusal, const char *instead)
{
    if (refusal && sender->strict)
        return error_context(refusal, "--strict");
    send_refusal(sender, refusal, instead);
    return NULL;
}

void sender_mark_incomplete(struct sender *sender)
{
    sender->sent.fails_strict = sender->strict;
}
