// Turns a payload into the values of an event, as its schema says.
#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "import/etl/schema.h"

// Empty elements take no bytes, so the payload's size does not bound an array's text.
#define TEXT_ALLOWANCE (4 * KIB)
#define TEXT_PER_BYTE 64
#define WINDOWS_AF_INET 2
#define WINDOWS_AF_INET6 23
#define IPV6_SIZE 16

struct decoder {
    const struct schema *schema;
    size_t pointer_size;
    struct cursor cursor;
    struct payload_values *out;
    size_t max_text_size;
};

void payload_values_deinit(struct payload_values *values)
{
    vector_deinit(&values->text);
    vector_deinit(&values->scratch);
}

// Returns 0 if the type is not stored as a number.
static unsigned number_size(enum value_type type, size_t pointer_size)
{
    static const uint8_t sizes[VALUE_TYPE_LIMIT] = {
        [VALUE_INT8] = 1,  [VALUE_UINT8] = 1,  [VALUE_INT16] = 2,   [VALUE_UINT16] = 2,
        [VALUE_INT32] = 4, [VALUE_UINT32] = 4, [VALUE_INT64] = 8,   [VALUE_UINT64] = 8,
        [VALUE_FLOAT] = 4, [VALUE_DOUBLE] = 8, [VALUE_BOOLEAN] = 4, [VALUE_HEX32] = 4,
        [VALUE_HEX64] = 8,
    };
    return type == VALUE_POINTER ? (unsigned)pointer_size : sizes[type];
}

static bool is_characters(const struct schema_field *field)
{
    return field->format == FORMAT_CHARACTERS &&
           (field->type == VALUE_UINT8 || field->type == VALUE_INT8 || field->type == VALUE_UINT16);
}

static bool is_address(const struct schema_field *field)
{
    return field->format == FORMAT_IP_ADDRESS || field->format == FORMAT_SOCKET_ADDRESS;
}

// The kind of one element of the field.
static enum field_kind kind_of(const struct schema_field *field)
{
    if (field->type == VALUE_BINARY || field->type == VALUE_COUNTED_BINARY)
        return is_address(field) ? FIELD_TEXT : FIELD_BYTES;
    if (!number_size(field->type, 8) || is_characters(field) ||
        (field->type == VALUE_UINT32 && field->format == FORMAT_IP_ADDRESS))
        return FIELD_TEXT;
    if (field->type == VALUE_FLOAT || field->type == VALUE_DOUBLE)
        return field->type == VALUE_FLOAT ? FIELD_FLOAT : FIELD_DOUBLE;
    if (field->type == VALUE_BOOLEAN || field->format == FORMAT_TRUTH)
        return FIELD_BOOLEAN;
    if (field->type > VALUE_UINT64 || field->format == FORMAT_HEX)
        return FIELD_HEX;
    return field->type % 2 ? FIELD_SIGNED : FIELD_UNSIGNED;
}

static bool is_plain_struct(const struct schema_field *field)
{
    return field->type == VALUE_STRUCT && !field->count.kind;
}

// The members of a plain struct follow it, and are fields in their own right.
static size_t next_index(const struct schema *schema, size_t index)
{
    const struct schema_field *field = &schema->fields[index];
    return index + 1 + (is_plain_struct(field) ? 0 : field->descendants);
}

static const char *full_name(const struct schema *schema, size_t index, struct arena *arena)
{
    AUTO_VECTOR struct buffer name = {0};
    for (size_t outer = 0; outer < index; outer++)
        if (outer + schema->fields[outer].descendants >= index && *schema->fields[outer].name)
            buffer_printf(&name, "%.255s.", schema->fields[outer].name);
    buffer_printf(&name, "%.255s", *schema->fields[index].name ? schema->fields[index].name : "_");
    return arena_copy_text(arena, buffer_text(&name));
}

size_t payload_fields(const struct schema *schema, size_t pointer_size, size_t limit,
                      struct arena *arena, struct event_field *ret)
{
    size_t count = 0;
    for (size_t i = 0; i < schema->field_count && count < limit; i = next_index(schema, i)) {
        const struct schema_field *field = &schema->fields[i];
        if (is_plain_struct(field))
            continue;
        struct event_field *out = &ret[count++];
        *out = (struct event_field){full_name(schema, i, arena), kind_of(field)};
        if (field->count.kind && out->kind < FIELD_TEXT)
            out->element_size = number_size(field->type, pointer_size);
        else if (field->count.kind)
            out->kind = FIELD_TEXT;
    }
    return count;
}

static uint64_t read_extent(struct decoder *decoder, struct extent extent)
{
    uint64_t number = extent.kind == EXTENT_PREFIXED   ? cursor_integer(&decoder->cursor, 2)
                      : extent.kind == EXTENT_IN_FIELD ? decoder->out->numbers[extent.number]
                                                       : extent.number;
    decoder->cursor.overrun |= number > UINT16_MAX;
    return number > UINT16_MAX ? 0 : number;
}

static uint64_t read_number(struct decoder *decoder, const struct schema_field *field,
                            enum field_kind kind)
{
    unsigned size = number_size(field->type, decoder->pointer_size), spare = 64 - 8 * size;
    struct cursor *cursor = &decoder->cursor;
    // With a constant size, each is one load.
    uint64_t number = size == 8   ? cursor_u64(cursor)
                      : size == 4 ? cursor_u32(cursor)
                      : size == 2 ? cursor_integer(cursor, 2)
                                  : cursor_integer(cursor, 1);
    if (kind == FIELD_SIGNED && size)
        number = (uint64_t)((int64_t)(number << spare) >> spare);
    else if (kind == FIELD_BOOLEAN)
        number = number != 0;
    else if (field->format == FORMAT_PORT && size == 2)
        number = __builtin_bswap16((uint16_t)number);
    return decoder->out->numbers[field - decoder->schema->fields] = number;
}

// Reads text or binary data, whose length is counted in `unit` bytes.
static struct bytes read_run(struct decoder *decoder, const struct schema_field *field, size_t unit)
{
    struct cursor *cursor = &decoder->cursor;
    if (field->type >= VALUE_COUNTED_UTF16)
        return cursor_bytes(cursor, cursor_integer(cursor, 2));
    if (field->length.kind)
        return cursor_bytes(cursor, read_extent(decoder, field->length) * unit);
    if (field->type == VALUE_BINARY)
        return cursor_bytes(cursor, field->format == FORMAT_IP_ADDRESS ? IPV6_SIZE : 0);
    return cursor_terminated(cursor, unit);
}

static void append_hex(struct buffer *out, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        buffer_printf(out, "%02x", bytes.data[i]);
}

static void append_address(struct buffer *out, enum value_format format, struct bytes bytes)
{
    uint64_t family = format == FORMAT_SOCKET_ADDRESS ? integer_at(bytes, 0, 2) : 0;
    uint16_t port = (uint16_t)integer_at(bytes, 2, 2);
    if (family == WINDOWS_AF_INET && bytes.size >= 8)
        append_endpoint(out, (struct bytes){bytes.data + 4, 4}, port);
    else if (family == WINDOWS_AF_INET6 && bytes.size >= 8 + IPV6_SIZE)
        append_endpoint(out, (struct bytes){bytes.data + 8, IPV6_SIZE}, port);
    else if (format == FORMAT_IP_ADDRESS && (bytes.size == 4 || bytes.size == IPV6_SIZE))
        append_ip_address(out, bytes);
    else
        append_hex(out, bytes);
}

static void append_system_time(struct buffer *out, struct cursor *cursor)
{
    unsigned parts[8]; // The third is the day of the week.
    for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
        parts[i] = (unsigned)cursor_integer(cursor, 2);
    buffer_printf(out, "%04u-%02u-%02uT%02u:%02u:%02u.%03u", parts[0], parts[1], parts[3], parts[4],
                  parts[5], parts[6], parts[7]);
}

static void append_characters(struct decoder *decoder, const struct schema_field *field,
                              uint64_t count, struct buffer *out)
{
    size_t unit = number_size(field->type, 0);
    (unit == 2 ? append_utf16 : append_narrow)(out, cursor_bytes(&decoder->cursor, count * unit));
}

// Appends one element that is neither a struct nor shown as a number.
static void append_text(struct decoder *decoder, const struct schema_field *field,
                        struct buffer *out)
{
    struct cursor *cursor = &decoder->cursor;
    switch (field->type) {
    case VALUE_UTF16:
    case VALUE_COUNTED_UTF16:
        append_utf16(out, read_run(decoder, field, 2));
        break;
    case VALUE_NARROW:
    case VALUE_COUNTED_NARROW:
        append_narrow(out, read_run(decoder, field, 1));
        break;
    case VALUE_BINARY:
    case VALUE_COUNTED_BINARY:
        append_address(out, field->format, read_run(decoder, field, 1));
        break;
    case VALUE_GUID:
        buffer_append_text(out, guid_text(cursor_guid(cursor)).text);
        break;
    case VALUE_FILETIME:
        append_filetime(out, cursor_u64(cursor));
        break;
    case VALUE_SYSTEMTIME:
        append_system_time(out, cursor);
        break;
    case VALUE_SID:
        append_sid(out, cursor);
        break;
    case VALUE_TOKEN_SID:
        append_token_sid(out, cursor, decoder->pointer_size);
        break;
    case VALUE_UINT32:
        append_ip_address(out, cursor_bytes(cursor, 4));
        break;
    default:
        append_characters(decoder, field, 1, out);
    }
}

static void append_json_text(struct buffer *out, struct bytes text)
{
    vector_push(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"' || text.data[i] == '\\')
            vector_push(out, '\\');
        if (text.data[i] < ' ')
            buffer_printf(out, "\\u%04x", text.data[i]);
        else
            vector_push(out, text.data[i]);
    }
    vector_push(out, '"');
}

static void append_json_number(struct buffer *out, enum field_kind kind, uint64_t bits)
{
    union {
        uint64_t bits;
        float single;
        double whole;
    } number = {bits};
    double real = kind == FIELD_FLOAT ? number.single : number.whole;
    if (kind == FIELD_BOOLEAN)
        buffer_append_text(out, bits ? "true" : "false");
    else if (kind == FIELD_SIGNED)
        buffer_printf(out, "%" PRId64, (int64_t)bits);
    else if (kind < FIELD_FLOAT)
        buffer_printf(out, "%" PRIu64, bits);
    else if (isfinite(real))
        buffer_printf(out, "%.*g", kind == FIELD_FLOAT ? 9 : 17, real);
    else
        buffer_append_text(out, "null");
}

// NOLINTBEGIN(misc-no-recursion): a schema's depth is limited.
static void append_json(struct decoder *decoder, const struct schema_field *field);

static void append_json_element(struct decoder *decoder, const struct schema_field *field)
{
    struct buffer *out = &decoder->out->text, *scratch = &decoder->out->scratch;
    enum field_kind kind = kind_of(field);
    if (field->type == VALUE_STRUCT) {
        vector_push(out, '{');
        for (size_t i = 1; i <= field->descendants && !decoder->cursor.overrun;
             i += 1 + field[i].descendants) {
            buffer_append_text(out, i > 1 ? "," : "");
            append_json_text(out, text_bytes(field[i].name));
            vector_push(out, ':');
            append_json(decoder, &field[i]);
        }
        vector_push(out, '}');
    } else if (kind < FIELD_TEXT) {
        append_json_number(out, kind, read_number(decoder, field, kind));
    } else {
        scratch->count = 0;
        if (is_characters(field) && field->count.kind)
            append_characters(decoder, field, read_extent(decoder, field->count), scratch);
        else
            append_text(decoder, field, scratch);
        append_json_text(out, buffer_bytes(scratch));
    }
    decoder->cursor.overrun |= out->count > decoder->max_text_size;
}

static void append_json(struct decoder *decoder, const struct schema_field *field)
{
    struct buffer *out = &decoder->out->text;
    if (!field->count.kind || is_characters(field)) {
        append_json_element(decoder, field);
        return;
    }
    uint64_t count = read_extent(decoder, field->count);
    decoder->cursor.overrun |= count > decoder->cursor.left;
    vector_push(out, '[');
    for (uint64_t i = 0; i < count && !decoder->cursor.overrun; i++) {
        buffer_append_text(out, i ? "," : "");
        append_json_element(decoder, field);
    }
    vector_push(out, ']');
}
// NOLINTEND(misc-no-recursion)

// Returns false if the value was appended to the text buffer instead of being stored in `ret`.
static bool read_value(struct decoder *decoder, const struct schema_field *field,
                       struct event_value *ret)
{
    enum field_kind kind = kind_of(field);
    struct bytes run;
    if (!field->count.kind && kind < FIELD_TEXT) {
        *ret = event_number(read_number(decoder, field, kind));
        return true;
    }
    if (!field->count.kind && kind == FIELD_BYTES) {
        run = read_run(decoder, field, 1);
    } else if (kind < FIELD_TEXT) {
        uint64_t count = read_extent(decoder, field->count);
        run =
            cursor_bytes(&decoder->cursor, count * number_size(field->type, decoder->pointer_size));
    } else {
        if (!field->count.kind)
            append_text(decoder, field, &decoder->out->text);
        else if (is_characters(field))
            append_characters(decoder, field, read_extent(decoder, field->count),
                              &decoder->out->text);
        else
            append_json(decoder, field);
        return false;
    }
    *ret = (struct event_value){.size = run.size, .data = run.data};
    return true;
}

bool payload_decode(const struct schema *schema, size_t pointer_size, size_t limit,
                    struct bytes payload, struct payload_values *ret)
{
    struct decoder decoder = {schema, pointer_size, cursor_over(payload), ret,
                              TEXT_ALLOWANCE + TEXT_PER_BYTE * payload.size};
    uint64_t in_text = 0; // A bit for each value in the text buffer, which moves as it grows.
    ret->count = ret->text.count = 0;
    vector_reserve(&ret->text, 1);
    for (size_t i = 0; i < schema->field_count && ret->count < limit; i = next_index(schema, i)) {
        ret->numbers[i] = 0;
        if (is_plain_struct(&schema->fields[i]))
            continue;
        size_t start = ret->text.count;
        if (!read_value(&decoder, &schema->fields[i], &ret->values[ret->count])) {
            ret->values[ret->count].size = ret->text.count - start;
            in_text |= UINT64_C(1) << ret->count;
        }
        ret->count++;
    }
    for (size_t i = 0, start = 0; i < ret->count; i++) {
        if (in_text >> i & 1) {
            ret->values[i].data = ret->text.items + start;
            start += ret->values[i].size;
        }
    }
    ret->rest = cursor_bytes(&decoder.cursor, decoder.cursor.left);
    return !decoder.cursor.overrun;
}
