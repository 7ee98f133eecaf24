// Events as lines of text, JSON or CSV, appended to a buffer one at a time.
//
// All that depends only on an event's type, thread or stack is put into words once, and copied.
#pragma once

#include "model/stack_frames.h"

enum line_format {
    LINES_TEXT,
    LINES_JSON, // An object, which the caller ends with a new line or a comma.
    LINES_CSV,
};

// An event, with all that is known of it.
struct event_entry {
    const struct stream_event *event;
    const struct thread_names *thread;
    const struct stack_frames *stack; // Or NULL.
    bool has_duration;                // It is a stop, whose start was seen.
    uint64_t duration_ns;
};

struct listing_options {
    // If there are any, only these are shown, and in a table each has a column of its own.
    struct text_vector fields;
    bool with_details; // The names of the process and thread, the level and the keywords.
};

struct event_lines {
    enum line_format format;
    const struct listing_options *options;
    struct buffer out;

    VECTOR(struct type_words *) types;
    VECTOR(struct thread_words) threads;
    struct type_words *loss_type;
    struct buffer scratch;
    struct arena arena;
};

void event_lines_deinit(struct event_lines *lines);

// The row of names in CSV. Other formats have none.
void event_lines_add_heading(struct event_lines *lines);
// Neither ends the last line.
void event_lines_add(struct event_lines *lines, const struct event_entry *entry);
void event_lines_add_loss(struct event_lines *lines, const struct trace_incident *loss,
                          const struct thread_names *thread);

// Function names from the root, with ';' between, as in folded stacks.
void append_folded_stack(struct buffer *out, const struct stack_frames *stack);
