// A TraceLogging schema: its size, tags, the event's name, and then each field's name and type.
#include "import/etl/schema.h"

#define MORE_FOLLOWS 0x80
#define TYPE_BITS 0x1f
#define SHAPE_BITS 0x60

enum shape {
    SHAPE_FIXED_ARRAY = 0x20,
    SHAPE_ARRAY = 0x40,
    SHAPE_CUSTOM = 0x60
};

struct schema_reader {
    struct cursor cursor;
    struct arena *arena;
    struct schema_fields fields;
};

static void skip_tags(struct cursor *cursor)
{
    while (cursor_integer(cursor, 1) & MORE_FOLLOWS)
        continue;
}

static const char *read_name(struct schema_reader *reader)
{
    AUTO_VECTOR struct buffer name = {0};
    append_narrow(&name, cursor_terminated(&reader->cursor, 1));
    return arena_copy_text(reader->arena, buffer_text(&name));
}

static enum value_format format_of(unsigned output_type)
{
    static const uint8_t formats[] = {
        [2] = FORMAT_CHARACTERS,
        [3] = FORMAT_TRUTH,
        [4] = FORMAT_HEX,
        [7] = FORMAT_PORT,
        [8] = FORMAT_IP_ADDRESS,
        [9] = FORMAT_IP_ADDRESS,
        [10] = FORMAT_SOCKET_ADDRESS,
        [14] = FORMAT_HEX,
        [15] = FORMAT_HEX,
    };
    return output_type < sizeof(formats) ? formats[output_type] : FORMAT_PLAIN;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
static bool read_field(struct schema_reader *reader, unsigned depth)
{
    struct cursor *cursor = &reader->cursor;
    struct schema_field field = {read_name(reader)};
    unsigned input = (unsigned)cursor_integer(cursor, 1);
    unsigned output = input & MORE_FOLLOWS ? (unsigned)cursor_integer(cursor, 1) : 0;
    if (output & MORE_FOLLOWS)
        skip_tags(cursor);
    output &= ~MORE_FOLLOWS;
    field.type = input & TYPE_BITS;
    field.format = format_of(output);
    if ((input & SHAPE_BITS) == SHAPE_CUSTOM) {
        cursor_bytes(cursor, cursor_integer(cursor, 2));
        field = (struct schema_field){field.name, VALUE_COUNTED_BINARY};
    } else if (input & SHAPE_FIXED_ARRAY) {
        field.count = (struct extent){EXTENT_FIXED, (uint16_t)cursor_integer(cursor, 2)};
    } else if (input & SHAPE_ARRAY) {
        field.count.kind = EXTENT_PREFIXED;
    }
    if (field.type == VALUE_BINARY)
        field.type = VALUE_COUNTED_BINARY;
    size_t index = reader->fields.count;
    if (cursor->overrun || field.type > VALUE_COUNTED_BINARY || index == MAX_SCHEMA_FIELDS ||
        depth == MAX_SCHEMA_DEPTH)
        return false;
    // A field of no type is a struct without members.
    unsigned members = field.type == VALUE_STRUCT ? output : 0;
    field.type = field.type ?: VALUE_STRUCT;
    vector_push(&reader->fields, field);
    while (members--)
        if (!read_field(reader, depth + 1))
            return false;
    reader->fields.items[index].descendants = (uint16_t)(reader->fields.count - index - 1);
    return true;
}

bool tracelogging_read_schema(struct bytes item, struct arena *arena, struct schema *ret)
{
    size_t size = integer_at(item, 0, 2);
    if (size > item.size)
        return false;
    struct schema_reader reader = {cursor_from((struct bytes){item.data, size}, 2), arena};
    skip_tags(&reader.cursor);
    const char *name = read_name(&reader);
    bool is_sound = !reader.cursor.overrun;
    while (is_sound && reader.cursor.left)
        is_sound = read_field(&reader, 0);
    *ret = schema_make(arena, *name ? name : NULL, &reader.fields);
    vector_deinit(&reader.fields);
    return is_sound;
}
