#include "capture/sender.h"

#include "base/text.h"
#include "trace/schema.h"
#include "trace_writer/row_totals.h"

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

static struct row_message *add_row(struct sender *sender, struct message header,
                                   enum trace_table table, const union trace_row *row)
{
    header.kind = MESSAGE_ROW;
    const struct column_schema *columns = trace_schema(table)->columns;
    size_t size = 0;
    for (const struct column_schema *column = columns; column->name; column++)
        size += contents_of(row, column).size;
    struct row_message *message = send_message(sender, header, sizeof(*message) + size);
    message->table = table;
    message->of_thread = false;
    message->row = *row;
    char *next = (char *)(message + 1);
    for (const struct column_schema *column = columns; size && column->name; column++) {
        struct bytes contents = contents_of(row, column);
        if (!contents.size)
            continue;
        // Both kinds of member start with their pointer.
        memcpy((char *)&message->row + column->offset, &next, sizeof(next));
        next = mempcpy(next, contents.data, contents.size);
    }
    totals_add_row(&sender->sent, table, row);
    sender->sent.of_pmc |= table == TRACE_PMC_SOURCES;
    return message;
}

void send_row(struct sender *sender, enum trace_table table, union trace_row row)
{
    add_row(sender, (struct message){0}, table, &row);
}

void send_thread_row(struct sender *sender, struct message origin, enum trace_table table,
                     union trace_row row)
{
    add_row(sender, origin, table, &row)->of_thread = true;
}

void send_incident(struct sender *sender, struct message when, enum incident_kind kind,
                   uint64_t count)
{
    send_row(sender, TRACE_INCIDENTS,
             (union trace_row){.incident = {when.time_ns, kind, when.cpu, count, ""}});
}

void send_note(struct sender *sender, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    if (text_is_listed(text, &sender->notes))
        return;
    vector_push(&sender->notes, arena_copy_text(&sender->arena, text));
    struct trace_incident row = {sender_now_ns(sender), INCIDENT_NOTE, INCIDENT_NO_CPU, 0, text};
    send_row(sender, TRACE_INCIDENTS, (union trace_row){.incident = row});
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
