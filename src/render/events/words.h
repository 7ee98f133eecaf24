// The parts of a line that are the same for every event of a type, or of a thread.
#pragma once

#include "render/events/lines.h"

#define WORDS_STRIDE 32

// Not terminated. It may be read on to the next multiple of the stride.
struct words {
    const char *text;
    size_t size;
};

struct field_words {
    struct words key; // With what separates it from the last field, and from its value.
    unsigned index;
    bool is_integer;
};

struct type_words {
    struct words names, ending; // Before the fields, and after them.
    const struct field_words *fields;
    size_t field_count;
    const int *columns; // For each field that was asked for, its index, or -1.
};

struct thread_words {
    struct words words;
    const char *name, *process_name; // They were made for these, which a live trace may change.
};

struct type_words *type_words_create(struct event_lines *lines, const struct event_type *type);
struct thread_words thread_words_of(struct event_lines *lines, const struct thread_names *thread);

static inline struct words words_of_thread(struct event_lines *lines, uint32_t id,
                                           const struct thread_names *thread)
{
    struct thread_words *known = vector_slot(&lines->threads, id);
    if (known->name != thread->thread || known->process_name != thread->process)
        *known = thread_words_of(lines, thread);
    return known->words;
}

// The field's own name, unless one of the other columns has that.
const char *field_column_name(const char *field, struct arena *arena);
void append_json_text(struct buffer *out, const char *text);
