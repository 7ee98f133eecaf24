#include "render/events/words.h"

#include <inttypes.h>

#include "analysis/events/tally.h"
#include "analysis/events/values.h"
#include "base/text.h"
#include "render/escape.h"

// The kernel's limit on the name of a thread.
#define THREAD_NAME_WIDTH 15

void append_json_text(struct buffer *out, const char *text)
{
    escape_for_json(out, (struct bytes){(const uint8_t *)text, strlen(text)});
}

const char *field_column_name(const char *field, struct arena *arena)
{
    static const char *const taken[] = {"time_ns",  "cpu",    "pid",         "tid",   "process",
                                        "thread",   "event",  "provider",    "level", "stack",
                                        "keywords", "opcode", "duration_ns", "fields"};
    for (size_t i = 0; i < ARRAY_COUNT(taken); i++)
        if (text_equal(field, taken[i]))
            return arena_format(arena, "fields.%s", field);
    return field;
}

// Empties the scratch buffer into the arena.
static struct words keep_words(struct event_lines *lines)
{
    struct words words = {NULL, lines->scratch.count};
    vector_slot(&lines->scratch, words.size + WORDS_STRIDE);
    words.text = arena_copy(&lines->arena, lines->scratch.items, lines->scratch.count);
    lines->scratch.count = 0;
    return words;
}

// A member of an object, or a cell, with the comma before it.
static void add_named_text(struct event_lines *lines, const char *key, const char *text)
{
    struct buffer *out = &lines->scratch;
    vector_push(out, ',');
    if (lines->format == LINES_JSON)
        buffer_printf(out, "\"%s\":", key);
    (lines->format == LINES_JSON ? escape_for_json : escape_for_csv)(out, text_bytes(text));
}

static void add_padded(struct buffer *out, const char *text)
{
    size_t start = out->count;
    escape_for_terminal(out, text);
    size_t width = minimum(display_width(buffer_text(out) + start), (size_t)THREAD_NAME_WIDTH);
    buffer_printf(out, "%*s", (int)(THREAD_NAME_WIDTH + 1 - width), "");
}

struct thread_words thread_words_of(struct event_lines *lines, const struct thread_names *thread)
{
    struct buffer *out = &lines->scratch;
    bool is_known = thread->is_known;
    out->count = 0;
    if (lines->format == LINES_TEXT) {
        if (lines->options->with_details)
            add_padded(out, is_known ? thread->process : "-");
        add_padded(out, is_known ? thread->thread : "-");
        if (is_known)
            buffer_printf(out, "%7d/%-7d  ", (int)thread->pid, (int)thread->tid);
        else
            buffer_printf(out, "%7s/%-7s  ", "-", "-");
    } else {
        if (is_known)
            buffer_printf(out, lines->format == LINES_JSON ? ",\"pid\":%u,\"tid\":%u" : ",%u,%u",
                          thread->pid, thread->tid);
        else
            buffer_append_text(out,
                               lines->format == LINES_JSON ? ",\"pid\":null,\"tid\":null" : ",,");
        if (lines->options->with_details) {
            add_named_text(lines, "process", thread->process);
            add_named_text(lines, "thread", thread->thread);
        }
    }
    return (struct thread_words){keep_words(lines), thread->thread, thread->process};
}

static struct words names_for_people(struct event_lines *lines, const struct event_type *type)
{
    struct buffer *out = &lines->scratch;
    escape_for_terminal(out, type->provider);
    vector_push(out, ':');
    escape_for_terminal(out, type->name);
    if (type->opcode)
        buffer_printf(out, " %s", opcode_name(type->opcode));
    if (lines->options->with_details && type->level && type->level < LEVEL_LIMIT)
        buffer_printf(out, " [%s 0x%" PRIx64 "]", level_names[type->level], type->keywords);
    else if (lines->options->with_details && type->level)
        buffer_printf(out, " [level %u 0x%" PRIx64 "]", type->level, type->keywords);
    return keep_words(lines);
}

static struct words names_for_programs(struct event_lines *lines, const struct event_type *type)
{
    bool is_json = lines->format == LINES_JSON;
    add_named_text(lines, "provider", type->provider);
    add_named_text(lines, "event", type->name);
    if (lines->options->with_details)
        buffer_printf(&lines->scratch,
                      is_json ? ",\"level\":%u,\"keywords\":\"0x%" PRIx64 "\"" : ",%u,0x%" PRIx64,
                      type->level, type->keywords);
    buffer_append_text(&lines->scratch, is_json ? ",\"fields\":{" : ",");
    return keep_words(lines);
}

static struct words ending_of(struct event_lines *lines, const struct event_type *type)
{
    if (lines->format == LINES_CSV)
        buffer_printf(&lines->scratch, ",%s,", opcode_name(type->opcode) ?: "");
    if (lines->format == LINES_JSON)
        vector_push(&lines->scratch, '}');
    if (lines->format == LINES_JSON && type->opcode)
        add_named_text(lines, "opcode", opcode_name(type->opcode));
    return keep_words(lines);
}

static struct field_words field_words_of(struct event_lines *lines, const struct event_type *type,
                                         unsigned index, bool is_first)
{
    struct buffer *out = &lines->scratch;
    if (lines->format == LINES_TEXT) {
        buffer_append_text(out, is_first ? "  " : " ");
        escape_for_terminal(out, type->fields[index].name);
        vector_push(out, '=');
    } else {
        buffer_append_text(out, is_first ? "" : ",");
        append_field_key(out, type, index);
        vector_push(out, ':');
    }
    if (lines->format == LINES_CSV)
        double_quotes(out, 0);
    return (struct field_words){keep_words(lines), index,
                                type->fields[index].kind <= FIELD_SIGNED &&
                                    !type->fields[index].element_size};
}

struct type_words *type_words_create(struct event_lines *lines, const struct event_type *type)
{
    const struct text_vector *wanted = &lines->options->fields;
    size_t limit = wanted->count ?: type->field_count;
    struct type_words *words = arena_allocate(&lines->arena, sizeof(*words));
    struct field_words *fields = arena_allocate(&lines->arena, limit * sizeof(*fields));
    int *columns = arena_allocate(&lines->arena, limit * sizeof(*columns));
    lines->scratch.count = 0;
    words->names =
        (lines->format == LINES_TEXT ? names_for_people : names_for_programs)(lines, type);
    words->ending = ending_of(lines, type);
    words->fields = fields;
    words->columns = columns;
    for (size_t i = 0; i < limit; i++) {
        columns[i] = wanted->count ? event_type_find_field(type, wanted->items[i]) : (int)i;
        if (columns[i] < 0)
            continue;
        fields[words->field_count] =
            field_words_of(lines, type, (unsigned)columns[i], !words->field_count);
        words->field_count++;
    }
    return words;
}
