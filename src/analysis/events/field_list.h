// An event's fields as one text: an object of JSON, or name=value pairs for people.
#pragma once

#include "analysis/events/values.h"
#include "select/event_filter.h"

// A pseudo-field that can be requested for any event with a duration.
extern const struct event_field duration_field;

// Formats events' fields, caching each type's formatted names. To initialise, zero the struct and
// set its first three members.
struct field_lister {
    enum value_style style;
    const struct text_vector *wanted; // The names to show, in order. NULL or empty for all.
    bool doubles_quotes;              // For a cell of CSV.
    VECTOR(struct listed_field *) types;
    size_t room; // Bytes enough for any cached type's keys and numeric values.
    struct arena arena;
};

struct listed_field {
    int index; // Among the type's fields, or one of the two below.
    bool is_integer;
    struct bytes key; // What goes before the value. NULL after the last field.
};

enum {
    FIELD_ABSENT = -1,
    FIELD_OF_DURATION = -2
};

void field_lister_deinit(struct field_lister *lister);
// Returns an entry for each wanted name, or else for each of the type's fields.
const struct listed_field *field_lister_list(struct field_lister *lister,
                                             const struct stream_event *event);
// `duration_ns` is the event's, or NULL. For people, each pair has a space in front, and the first
// has two.
void append_fields(struct buffer *out, struct field_lister *lister,
                   const struct stream_event *event, const uint64_t *duration_ns);

// A type's id, made distinct from that of losses, which is 0.
static inline size_t event_kind_of(const struct stream_event *event)
{
    return event->type == &lost_event_type ? 0 : (size_t)event->type_id + 1;
}
