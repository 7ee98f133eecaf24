// Reads a TRACE_EVENT_INFO: the recording machine's schema for an event type, which merging adds to
// the file. Its strings are UTF-16, at offsets from its start.
#include "base/numbers.h"
#include "import/etl/schema.h"

enum info_offset {
    INFO_EVENT_GUID = 16,
    INFO_ID = 32,
    INFO_VERSION = 34,
    INFO_OPCODE = 37,
    INFO_SOURCE = 48,
    INFO_PROVIDER_NAME = 52,
    INFO_TASK_NAME = 68,
    INFO_OPCODE_NAME = 72,
    INFO_PROPERTY_COUNT = 100,
    INFO_TOP_LEVEL_COUNT = 104,
    INFO_PROPERTIES = 112,
};

#define PROPERTY_SIZE 24
#define MAX_NAME_SIZE 512

enum info_source {
    SOURCE_MANIFEST,
    SOURCE_MOF
};

enum property_flag {
    PROPERTY_STRUCT = 1,
    PROPERTY_LENGTH_IN_FIELD = 2,
    PROPERTY_COUNT_IN_FIELD = 4,
    PROPERTY_FIXED_COUNT = 0x20,
};

struct info_reader {
    struct bytes info;
    struct arena *arena;
    struct schema_fields fields;
    size_t property_count;
    uint16_t places[MAX_SCHEMA_FIELDS]; // Each property's index in `fields`, from 1.
};

// Names are often padded with a space.
static const char *name_at(const struct info_reader *reader, size_t offset_place)
{
    uint64_t offset = integer_at(reader->info, offset_place, 4);
    if (!offset)
        return "";
    AUTO_VECTOR struct buffer name = {0};
    struct cursor cursor = cursor_from(reader->info, offset);
    cursor.left = minimum(cursor.left, (size_t)MAX_NAME_SIZE);
    cursor_utf16(&cursor, &name);
    while (name.count && *vector_last(&name) == ' ')
        name.count--;
    return arena_copy_text(reader->arena, buffer_text(&name));
}

// False for a type that we cannot step over.
static bool set_type(struct schema_field *field, unsigned input, unsigned output)
{
    static const uint8_t formats[] = {
        [1] = FORMAT_CHARACTERS,  [13] = FORMAT_TRUTH,
        [16] = FORMAT_HEX,        [17] = FORMAT_HEX,
        [18] = FORMAT_HEX,        [19] = FORMAT_HEX,
        [22] = FORMAT_PORT,       [23] = FORMAT_IP_ADDRESS,
        [24] = FORMAT_IP_ADDRESS, [25] = FORMAT_SOCKET_ADDRESS,
        [31] = FORMAT_HEX,        [32] = FORMAT_HEX,
    };
    // The types of classic providers count from 300.
    static const uint8_t classic_types[] = {
        [0] = VALUE_COUNTED_UTF16, [1] = VALUE_COUNTED_NARROW, [4] = VALUE_UTF16,
        [5] = VALUE_NARROW,        [6] = VALUE_UINT16,         [7] = VALUE_UINT8,
        [8] = VALUE_POINTER,       [10] = VALUE_TOKEN_SID,
    };
    field->format = output < sizeof(formats) ? formats[output] : FORMAT_PLAIN;
    field->type = input - 300 < sizeof(classic_types) ? classic_types[input - 300]
                  : input <= VALUE_COUNTED_BINARY     ? input
                                                      : 0;
    return field->type && field->type != VALUE_STRUCT;
}

static bool refer_to(const struct info_reader *reader, struct extent *extent)
{
    if (extent->number >= reader->property_count || !reader->places[extent->number])
        return false;
    *extent = (struct extent){EXTENT_IN_FIELD, reader->places[extent->number] - 1};
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
static bool read_property(struct info_reader *reader, size_t number, unsigned depth)
{
    size_t at = INFO_PROPERTIES + number * PROPERTY_SIZE, index = reader->fields.count;
    if (number >= reader->property_count || index == MAX_SCHEMA_FIELDS || depth == MAX_SCHEMA_DEPTH)
        return false;
    uint64_t flags = integer_at(reader->info, at, 4);
    // The input and output types, or a struct's first member and their number.
    unsigned first = (unsigned)integer_at(reader->info, at + 8, 2);
    unsigned second = (unsigned)integer_at(reader->info, at + 10, 2);
    uint16_t count = (uint16_t)integer_at(reader->info, at + 16, 2);
    uint16_t length = (uint16_t)integer_at(reader->info, at + 18, 2);
    struct schema_field field = {
        name_at(reader, at + 4), VALUE_STRUCT,
        .count = {count > 1 || flags & PROPERTY_FIXED_COUNT ? EXTENT_FIXED : EXTENT_NONE, count},
        .length = {length ? EXTENT_FIXED : EXTENT_NONE, length}};
    if ((flags & PROPERTY_COUNT_IN_FIELD && !refer_to(reader, &field.count)) ||
        (flags & PROPERTY_LENGTH_IN_FIELD && !refer_to(reader, &field.length)) ||
        (!(flags & PROPERTY_STRUCT) && !set_type(&field, first, second)))
        return false;
    vector_push(&reader->fields, field);
    reader->places[number] = (uint16_t)reader->fields.count;
    for (unsigned i = 0; flags & PROPERTY_STRUCT && i < second; i++)
        if (!read_property(reader, first + i, depth + 1))
            return false;
    reader->fields.items[index].descendants = (uint16_t)(reader->fields.count - index - 1);
    return true;
}

void schema_catalog_add_event_info(struct schema_catalog *catalog, struct bytes info)
{
    struct info_reader reader = {info, &catalog->arena,
                                 .property_count = integer_at(info, INFO_PROPERTY_COUNT, 4)};
    uint64_t source = integer_at(info, INFO_SOURCE, 4);
    if (source > SOURCE_MOF || reader.property_count > MAX_SCHEMA_FIELDS ||
        INFO_PROPERTIES + reader.property_count * PROPERTY_SIZE > info.size)
        return;
    bool is_classic = source == SOURCE_MOF;
    uint8_t opcode = info.data[INFO_OPCODE];
    struct cursor guid = cursor_from(info, is_classic ? INFO_EVENT_GUID : 0);
    struct schema_key key = {cursor_guid(&guid),
                             is_classic ? opcode : (uint16_t)integer_at(info, INFO_ID, 2),
                             info.data[INFO_VERSION], is_classic};
    if (schema_catalog_find(catalog, key))
        return;
    schema_catalog_name_provider(catalog, key.provider, name_at(&reader, INFO_PROVIDER_NAME));
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < integer_at(info, INFO_TOP_LEVEL_COUNT, 4); i++)
        is_sound = read_property(&reader, i, 0);
    const char *name = name_by_task(reader.arena, name_at(&reader, INFO_TASK_NAME),
                                    name_at(&reader, INFO_OPCODE_NAME), opcode);
    if (is_sound)
        schema_catalog_add(catalog, key, schema_make(reader.arena, name, &reader.fields));
    vector_deinit(&reader.fields);
}
