#include "render/events/lines.h"

#include "analysis/events/values.h"
#include "base/text.h"
#include "render/escape.h"
#include "render/events/words.h"
#include "render/number.h"

// The time, the CPU, and what separates them.
#define PLACE_ROOM (3 * NUMBER_ROOM)
#define SECONDS_WIDTH 4

void event_lines_deinit(struct event_lines *lines)
{
    vector_deinit(&lines->out);
    vector_deinit(&lines->types);
    vector_deinit(&lines->threads);
    vector_deinit(&lines->scratch);
    arena_deinit(&lines->arena);
}

void event_lines_add_heading(struct event_lines *lines)
{
    if (lines->format != LINES_CSV)
        return;
    struct buffer *out = &lines->out;
    const struct listing_options *options = lines->options;
    buffer_printf(out, "time_ns,cpu,pid,tid,%sprovider,event,%s%s",
                  options->with_details ? "process,thread," : "",
                  options->with_details ? "level,keywords," : "",
                  options->fields.count ? "" : "fields,");
    vector_for_each (name, &options->fields) {
        escape_for_csv(out, text_bytes(field_column_name(*name, &lines->arena)));
        vector_push(out, ',');
    }
    buffer_append_text(out, "opcode,duration_ns,stack\n");
}

// Copies in whole strides, which words are padded for, and which the caller has made room for.
static inline char *put_words(char *out, struct words words)
{
    size_t done = 0;
    do
        memcpy(out + done, words.text + done, WORDS_STRIDE);
    while ((done += WORDS_STRIDE) < words.size);
    return out + words.size;
}

static void append_words(struct buffer *out, struct words words)
{
    buffer_end_at(out, put_words(buffer_room(out, words.size + WORDS_STRIDE), words));
}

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

static inline char *put_place(char *out, enum line_format format,
                              const struct event_context *context)
{
    uint32_t cpu = context->cpu;
    if (format == LINES_TEXT) {
        out = put_literal(put_seconds(out, context->time_ns), "  [00");
        out = cpu == EVENT_NO_CPU ? put_literal(out - 2, "---")
                                  : write_decimal(out - (cpu >= 10) - (cpu >= 100), cpu);
        return put_literal(out, "]  ");
    }
    if (format == LINES_CSV) {
        out = put_literal(write_decimal(out, context->time_ns), ",");
        return cpu == EVENT_NO_CPU ? out : write_decimal(out, cpu);
    }
    out = put_literal(out, "{\"time_ns\":");
    out = put_literal(write_number(out, VALUE_JSON, FIELD_UNSIGNED, context->time_ns), ",\"cpu\":");
    return cpu == EVENT_NO_CPU ? put_literal(out, "null") : write_decimal(out, cpu);
}

static inline void add_fields(struct buffer *out, enum line_format format,
                              const struct type_words *type, const struct stream_event *event)
{
    enum value_style style = format == LINES_TEXT ? VALUE_TEXT : VALUE_JSON;
    for (const struct field_words *shown = type->fields; shown < type->fields + type->field_count;
         shown++) {
        const struct event_field *field = &event->type->fields[shown->index];
        const struct event_value *value = &event->values[shown->index];
        char *next =
            put_words(buffer_room(out, shown->key.size + WORDS_STRIDE + NUMBER_ROOM), shown->key);
        if (shown->is_integer && value->number <= LARGEST_JSON_INTEGER) {
            buffer_end_at(out, write_decimal(next, value->number));
            continue;
        }
        buffer_end_at(out, next);
        size_t start = out->count;
        append_value(out, style, field, *value);
        if (format == LINES_CSV)
            double_quotes(out, start);
    }
}

static void add_text_ending(struct buffer *out, const struct event_entry *entry)
{
    if (entry->has_duration) {
        char *next = put_literal(buffer_room(out, PLACE_ROOM), "  (");
        buffer_end_at(out, put_literal(write_duration(next, entry->duration_ns), ")"));
    }
    if (!entry->stack)
        return;
    vector_for_each (frame, entry->stack) {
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

static void add_json_ending(struct buffer *out, const struct event_entry *entry)
{
    if (entry->has_duration) {
        char *next = put_literal(buffer_room(out, PLACE_ROOM), ",\"duration_ns\":");
        buffer_end_at(out, write_number(next, VALUE_JSON, FIELD_UNSIGNED, entry->duration_ns));
    }
    if (entry->stack) {
        buffer_append_text(out, ",\"stack\":[");
        vector_for_each (frame, entry->stack) {
            if (frame != entry->stack->items)
                vector_push(out, ',');
            append_json_text(out, frame->function);
        }
        vector_push(out, ']');
    }
    vector_push(out, '}');
}

void append_folded_stack(struct buffer *out, const struct stack_frames *stack)
{
    for (size_t i = stack->count; i-- > 0;) {
        buffer_append_text(out, stack->items[i].function);
        if (i)
            vector_push(out, ';');
    }
}

static void add_csv_cells(struct event_lines *lines, const struct type_words *type,
                          const struct event_entry *entry)
{
    struct buffer *out = &lines->out, *scratch = &lines->scratch;
    const struct stream_event *event = entry->event;
    if (!lines->options->fields.count) {
        buffer_end_at(out, put_literal(buffer_room(out, NUMBER_ROOM), "\"{"));
        add_fields(out, LINES_CSV, type, event);
        buffer_end_at(out, put_literal(buffer_room(out, NUMBER_ROOM), "}\""));
    }
    for (size_t column = 0; column < lines->options->fields.count; column++) {
        if (column)
            vector_push(out, ',');
        int index = type->columns[column];
        if (index < 0)
            continue;
        const struct event_field *field = &event->type->fields[index];
        scratch->count = 0;
        append_bare_value(field_is_variable(field) ? scratch : out, field, event->values[index]);
        if (scratch->count)
            escape_for_csv(out, buffer_bytes(scratch));
    }
    append_words(out, type->ending);
    if (entry->has_duration)
        buffer_end_at(out, write_decimal(buffer_room(out, NUMBER_ROOM), entry->duration_ns));
    vector_push(out, ',');
    if (entry->stack) {
        scratch->count = 0;
        append_folded_stack(scratch, entry->stack);
        escape_for_csv(out, buffer_bytes(scratch));
    }
}

static inline void add_line(struct event_lines *lines, const struct type_words *type,
                            const struct event_entry *entry)
{
    struct buffer *out = &lines->out;
    const struct stream_event *event = entry->event;
    struct words thread = words_of_thread(lines, event->context.thread, entry->thread);
    char *next = buffer_room(out, PLACE_ROOM + thread.size + type->names.size + WORDS_STRIDE);
    next = put_words(put_place(next, lines->format, &event->context), thread);
    buffer_end_at(out, put_words(next, type->names));
    switch (lines->format) {
    case LINES_TEXT:
        add_fields(out, LINES_TEXT, type, event);
        add_text_ending(out, entry);
        break;
    case LINES_JSON:
        add_fields(out, LINES_JSON, type, event);
        append_words(out, type->ending);
        add_json_ending(out, entry);
        break;
    case LINES_CSV:
        add_csv_cells(lines, type, entry);
        break;
    }
}

void event_lines_add(struct event_lines *lines, const struct event_entry *entry)
{
    struct type_words **type = vector_slot(&lines->types, entry->event->type_id);
    if (!*type)
        *type = type_words_create(lines, entry->event->type);
    add_line(lines, *type, entry);
}

void event_lines_add_loss(struct event_lines *lines, const struct trace_incident *loss,
                          const struct thread_names *thread)
{
    struct buffer *out = &lines->out;
    struct loss_event room;
    const struct stream_event *event = loss_as_event(loss, &room);
    if (lines->format != LINES_TEXT) {
        lines->loss_type = lines->loss_type ?: type_words_create(lines, event->type);
        add_line(lines, lines->loss_type, &(struct event_entry){event, thread});
        return;
    }
    buffer_end_at(out, put_place(buffer_room(out, PLACE_ROOM), LINES_TEXT, &event->context));
    append_words(out, words_of_thread(lines, event->context.thread, thread));
    buffer_printf(out, "*** %s event%s lost", format_count(loss->count).text, plural(loss->count));
    if (loss->span_ns) {
        char *next = put_literal(buffer_room(out, PLACE_ROOM), " in the next ");
        buffer_end_at(out, write_duration(next, loss->span_ns));
    }
    buffer_printf(out, ": %s ***", event_loss_reason(loss));
}
