// The values of events as text.
#pragma once

#include "base/digits.h"
#include "model/model.h"

enum value_style {
    VALUE_TEXT, // For a terminal: text is quoted, with C's escapes.
    // Addresses and bytes are hexadecimal strings. So that no reader rounds or refuses them,
    // integers above 2^53 are decimal strings, and NaN, Infinity and -Infinity are strings too.
    VALUE_JSON,
    VALUE_SQL, // Like VALUE_JSON, but every integer that SQLite can hold is a number.
};

// Returns the end of what it wrote, which is at most NUMBER_ROOM bytes.
char *write_number(char *out, enum value_style style, enum field_kind kind, uint64_t number);

void append_value(struct buffer *out, enum value_style style, const struct event_field *field,
                  struct event_value value);
// Appends a value for a cell of its own: text unquoted, and anything else as in VALUE_TEXT.
void append_bare_value(struct buffer *out, const struct event_field *field,
                       struct event_value value);
// The key for a field in a JSON object, with its quotes. A repeated name gets a number after it.
void append_field_key(struct buffer *out, const struct event_type *type, unsigned index);
