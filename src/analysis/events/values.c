#include "analysis/events/values.h"

#include <math.h>

#include "base/quote.h"
#include "base/text.h"

// Appends ".0" to a whole number, so that it reads as a real.
static char *write_real_field(char *out, enum field_kind kind, double value)
{
    char *end = write_real(out, value, kind == FIELD_FLOAT);
    return !isfinite(value) || strpbrk(out, ".e") ? end : stpcpy(end, ".0");
}

char *write_number(char *out, enum value_style style, enum field_kind kind, uint64_t number)
{
    bool is_negative = kind == FIELD_SIGNED && (int64_t)number < 0;
    uint64_t magnitude = is_negative ? -number : number;
    if (kind <= FIELD_SIGNED && (style == VALUE_TEXT || magnitude <= LARGEST_JSON_INTEGER ||
                                 (style == VALUE_SQL && (is_negative || number <= INT64_MAX)))) {
        *out = '-';
        return write_decimal(out + is_negative, magnitude);
    }
    if (kind == FIELD_BOOLEAN)
        return stpcpy(out, number ? "true" : "false");

    bool is_real = kind == FIELD_FLOAT || kind == FIELD_DOUBLE;
    bool is_quoted = style != VALUE_TEXT && !(is_real && isfinite(event_real(kind, number)));
    if (is_quoted)
        *out++ = '"';
    if (is_negative)
        *out++ = '-';
    out = is_real             ? write_real_field(out, kind, event_real(kind, number))
          : kind == FIELD_HEX ? write_hex(out, number)
                              : write_decimal(out, magnitude);
    if (is_quoted)
        *out++ = '"';
    return out;
}

void append_value(struct buffer *out, enum value_style style, const struct event_field *field,
                  struct event_value value)
{
    if (field->kind == FIELD_TEXT) {
        (style != VALUE_TEXT ? escape_for_json
                             : escape_in_quotes)(out, (struct bytes){value.data, value.size});
    } else if (field->kind == FIELD_BYTES) {
        buffer_append_text(out, style != VALUE_TEXT ? "\"" : "");
        append_hex_bytes(out, (struct bytes){value.data, value.size});
        buffer_append_text(out, style != VALUE_TEXT ? "\"" : "");
    } else if (!field->element_size) {
        buffer_end_at(
            out, write_number(buffer_room(out, NUMBER_ROOM), style, field->kind, value.number));
    } else {
        vector_push(out, '[');
        for (size_t i = 0; i < value.size / field->element_size; i++) {
            char *next = buffer_room(out, 1 + NUMBER_ROOM);
            if (i)
                *next++ = ',';
            buffer_end_at(out,
                          write_number(next, style, field->kind, event_element(field, value, i)));
        }
        vector_push(out, ']');
    }
}

void append_bare_value(struct buffer *out, const struct event_field *field,
                       struct event_value value)
{
    if (field->kind != FIELD_TEXT) {
        append_value(out, VALUE_TEXT, field, value);
        return;
    }
    // A cell's text is NUL-terminated, so escape any NUL in the value.
    for (size_t i = 0; i < value.size; i++)
        buffer_append(out, value.data[i] ? (const char *)&value.data[i] : "\\x00",
                      value.data[i] ? 1 : strlen("\\x00"));
}

void append_field_key(struct buffer *out, const struct event_type *type, unsigned index)
{
    const char *name = type->fields[index].name;
    unsigned earlier = 0;
    for (unsigned i = 0; i < index; i++)
        earlier += text_equal(type->fields[i].name, name);
    AUTO_FREE char *numbered = earlier ? text_format("%s#%u", name, earlier + 1) : NULL;
    name = numbered ?: name;
    escape_for_json(out, (struct bytes){(const uint8_t *)name, strlen(name)});
}
