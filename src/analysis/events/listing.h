// The rows that `kerntide events` lists: one for each event or loss, made as it is read.
#pragma once

#include "analysis/events/field_list.h"
#include "base/text.h"
#include "model/event_feed.h"
#include "model/stack_frames.h"
#include "table/row_cursor.h"

struct listing_options {
    // If there are any, only these are shown, and in a flat listing each has a column of its own.
    struct text_vector fields;
    bool with_details; // The names of the process and thread, the level and the keywords.
    bool no_stacks;
    uint64_t max_frames; // Of a stack, the innermost; 0 for all.
};

enum listing_shape {
    LISTING_NESTED, // For JSON: the fields are an object, and a stack is an array.
    LISTING_FLAT,   // For CSV: a stack is folded.
    LISTING_BARE,   // Like LISTING_FLAT, without the fields.
};

enum listed_column {
    LISTED_TIME,
    LISTED_CPU,
    LISTED_PID,
    LISTED_TID,
    LISTED_PROCESS,
    LISTED_THREAD,
    LISTED_PROVIDER,
    LISTED_EVENT,
    LISTED_LEVEL,
    LISTED_KEYWORDS,
    LISTED_FIELDS,
    LISTED_OPCODE,
    LISTED_DURATION,
    LISTED_STACK,
    LISTED_FIELD, // And up: one for each that is wanted.
};

// Moves the feed to the next event or loss to list. FEED_WAITING is a pause.
typedef enum feed_step listing_step(void *context);

struct event_listing {
    struct row_cursor rows;
    const struct listing_options *options;
    enum listing_shape shape;
    struct event_feed *feed;
    listing_step *step;
    void *context;
    struct id_vector meanings; // Of each column: an `enum listed_column`.

    // The current row.
    const struct stream_event *event;
    const uint64_t *duration_ns; // Or NULL.

    bool wants_duration;
    uint64_t latest_duration_ns;
    uint64_t generation; // Part of the thread key, as a session may rename threads during a pause.
    VECTOR(struct column) columns;
    struct loss_event loss;
    struct field_lister fields, csv_fields;
    struct stack_frames frames;
    char omission[2 * sizeof(struct short_text)]; // The name of the frame that stands for the rest.
    struct buffer text;
};

// Free the listing with `row_cursor_destroy`.
struct event_listing *event_listing_create(const struct listing_options *options,
                                           enum listing_shape shape, struct event_feed *feed,
                                           listing_step *step, void *context);
// Returns the current row's frames, or NULL if it has no stack to show.
const struct stack_frames *event_listing_frames(struct event_listing *listing);
// Returns the field's name, or fields.NAME if a fixed column has that name.
const char *field_column_name(const char *field, struct arena *arena);
