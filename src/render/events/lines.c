#include "render/events/lines.h"

#include <inttypes.h>

#include "analysis/events/tally.h"
#include "base/text.h"
#include "render/escape.h"
#include "render/row_writer.h"

#define SECONDS_WIDTH 4
// The kernel's limit on the name of a thread.
#define THREAD_NAME_WIDTH 15

struct line_writer {
    struct row_writer base;
    struct field_lister fields;
};

#define put_literal(out, literal) ((char *)mempcpy(out, literal, sizeof(literal) - 1))

static inline char *put_seconds(char *out, uint64_t time_ns)
{
    const uint64_t tenth_ns = NS_PER_SECOND / 10;
    uint64_t whole = time_ns / NS_PER_SECOND, part = time_ns % NS_PER_SECOND;
    memset(out, ' ', SECONDS_WIDTH);
    out = write_decimal(out + (whole < 10) + (whole < 100) + (whole < 1000), whole);
    *out++ = '.';
    *out++ = (char)('0' + part / tenth_ns);
    return write_eight_digits(out, (uint32_t)(part % tenth_ns));
}

static void put_padded(struct buffer *out, const char *text)
{
    size_t start = out->count;
    escape_for_terminal(out, text);
    size_t width = minimum(display_width(buffer_text(out) + start), (size_t)THREAD_NAME_WIDTH);
    buffer_printf(out, "%*s", (int)(THREAD_NAME_WIDTH + 1 - width), "");
}

static void put_thread(struct buffer *out, struct thread_names thread, bool with_details)
{
    if (with_details)
        put_padded(out, thread.is_known ? thread.process : "-");
    put_padded(out, thread.is_known ? thread.thread : "-");
    if (thread.is_known)
        buffer_printf(out, "%7d/%-7d  ", (int)thread.pid, (int)thread.tid);
    else
        buffer_printf(out, "%7s/%-7s  ", "-", "-");
}

static void put_type(struct buffer *out, const struct event_type *type, bool with_details)
{
    escape_for_terminal(out, type->provider);
    vector_push(out, ':');
    escape_for_terminal(out, type->name);
    if (type->opcode)
        buffer_printf(out, " %s", opcode_name(type->opcode));
    if (with_details && type->level && type->level < LEVEL_LIMIT)
        buffer_printf(out, " [%s 0x%" PRIx64 "]", level_names[type->level], type->keywords);
    else if (with_details && type->level)
        buffer_printf(out, " [level %u 0x%" PRIx64 "]", type->level, type->keywords);
}

static void put_loss(struct buffer *out, const struct trace_incident *loss)
{
    buffer_printf(out, "*** %s event%s lost", format_count(loss->count).text, plural(loss->count));
    if (loss->span_ns) {
        buffer_append_text(out, " in the next ");
        buffer_end_at(out, write_duration(buffer_room(out, NUMBER_ROOM), loss->span_ns));
    }
    buffer_printf(out, ": %s ***", event_loss_reason(loss));
}

static void put_stack(struct buffer *out, const struct stack_frames *frames)
{
    for (size_t i = 0; frames && i < frames->count; i++) {
        const struct stack_frame *frame = &frames->items[i];
        buffer_append_text(out, "\n        ");
        escape_for_terminal(out, frame->function);
        if (frame->function == frame->module)
            continue;
        buffer_append_text(out, frame->is_inlined ? " (inlined)  " : "  ");
        escape_for_terminal(out, frame->module);
        if (frame->file) {
            buffer_append_text(out, "  ");
            escape_for_terminal(out, path_base_name(frame->file));
            vector_push(out, ':');
            buffer_end_at(out, write_decimal(buffer_room(out, NUMBER_ROOM), frame->line));
        }
    }
}

// The first thread column writes all of the thread's columns, and likewise for the type's.
static void put_keyed_column(struct event_listing *listing, unsigned meaning, struct buffer *out)
{
    const struct stream_event *event = listing->event;
    if (meaning == LISTED_CPU)
        buffer_printf(out, event->context.cpu == EVENT_NO_CPU ? "  [---]  " : "  [%03u]  ",
                      event->context.cpu);
    else if (meaning == LISTED_PID)
        put_thread(out, model_thread_names(listing->feed->model, event->context.thread),
                   listing->options->with_details);
    else if (meaning == LISTED_PROVIDER && event->type != &lost_event_type)
        put_type(out, event->type, listing->options->with_details);
    else if (meaning == LISTED_STACK)
        put_stack(out, event_listing_frames(listing));
}

ALWAYS_INLINE char *put_column(struct row_writer *writer, size_t column, char *next)
{
    struct event_listing *listing = (struct event_listing *)writer->rows;
    const struct stream_event *event = listing->event;
    unsigned meaning = listing->meanings.items[column];
    if (meaning == LISTED_TIME)
        return put_seconds(next, event->context.time_ns);
    if (meaning == LISTED_DURATION)
        return listing->duration_ns && event->type->opcode
                   ? put_literal(write_duration(put_literal(next, "  ("), *listing->duration_ns),
                                 ")")
                   : next;
    struct buffer *out = row_writer_buffer(writer, next);
    if (meaning != LISTED_FIELDS)
        put_keyed_column(listing, meaning, out);
    else if (event->type == &lost_event_type)
        put_loss(out, &listing->feed->loss);
    else
        append_fields(out, &((struct line_writer *)writer)->fields, event, listing->duration_ns);
    return row_writer_resume(writer);
}

void render_event_lines(struct event_listing *listing, FILE *out)
{
    struct line_writer writer = {.fields = {VALUE_TEXT, &listing->options->fields}};
    row_writer_init(&writer.base, &listing->rows, out);
    while (row_writer_next(&writer.base))
        row_writer_put_row(&writer.base, put_column, "\n");
    field_lister_deinit(&writer.fields);
    row_writer_deinit(&writer.base);
}
