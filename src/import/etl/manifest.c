// An instrumentation manifest: the XML that mc.exe compiles, and that .NET's providers log.
#include <expat.h>
#include <limits.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/parse.h"
#include "base/string_pool.h"
#include "import/etl/schema.h"

// An event may come before its template, so events are resolved at the end of their provider.
struct listed_event {
    struct schema_key key;
    const char *name;
    uint32_t template; // The id of the template's name, or 0.
};

struct manifest_reader {
    struct schema_catalog *catalog;
    XML_Parser parser;
    size_t provider_count;
    const char *fault;

    bool is_in_provider, is_in_template, is_readable;
    struct guid provider;
    VECTOR(struct listed_event) events;
    struct string_pool template_names;
    VECTOR(struct schema) templates; // By name id. Only a readable template has a name.
    uint32_t template;
    struct schema_fields fields;
    struct id_vector open_structs;
};

static void forget_provider(struct manifest_reader *reader)
{
    vector_deinit(&reader->events);
    vector_deinit(&reader->templates);
    string_pool_deinit(&reader->template_names);
    reader->template_names = (struct string_pool){0};
    reader->is_in_provider = reader->is_in_template = false;
}

static void manifest_reader_deinit(struct manifest_reader *reader)
{
    forget_provider(reader);
    vector_deinit(&reader->fields);
    vector_deinit(&reader->open_structs);
    XML_ParserFree(reader->parser);
}

static void refuse(struct manifest_reader *reader, const char *fault)
{
    reader->fault = fault;
    XML_StopParser(reader->parser, XML_FALSE);
}

static const char *without_prefix(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (text_equal(*attributes, name))
            return attributes[1];
    return "";
}

static enum value_type type_named(const char *name)
{
    static const char *const names[VALUE_TYPE_LIMIT] = {
        [VALUE_UTF16] = "UnicodeString",
        [VALUE_NARROW] = "AnsiString",
        [VALUE_INT8] = "Int8",
        [VALUE_UINT8] = "UInt8",
        [VALUE_INT16] = "Int16",
        [VALUE_UINT16] = "UInt16",
        [VALUE_INT32] = "Int32",
        [VALUE_UINT32] = "UInt32",
        [VALUE_INT64] = "Int64",
        [VALUE_UINT64] = "UInt64",
        [VALUE_FLOAT] = "Float",
        [VALUE_DOUBLE] = "Double",
        [VALUE_BOOLEAN] = "Boolean",
        [VALUE_BINARY] = "Binary",
        [VALUE_GUID] = "GUID",
        [VALUE_POINTER] = "Pointer",
        [VALUE_FILETIME] = "FILETIME",
        [VALUE_SYSTEMTIME] = "SYSTEMTIME",
        [VALUE_SID] = "SID",
        [VALUE_HEX32] = "HexInt32",
        [VALUE_HEX64] = "HexInt64",
        [VALUE_COUNTED_UTF16] = "CountedUnicodeString",
        [VALUE_COUNTED_NARROW] = "CountedAnsiString",
        [VALUE_COUNTED_BINARY] = "CountedBinary",
    };
    for (enum value_type type = 0; type < VALUE_TYPE_LIMIT; type++)
        if (names[type] && text_is_among(name, names[type]))
            return type;
    return 0;
}

static enum value_format format_named(const char *name)
{
    static const char *const names[] = {
        [FORMAT_CHARACTERS] = "string",
        [FORMAT_TRUTH] = "boolean",
        [FORMAT_HEX] = "HexInt8 HexInt16 HexInt32 HexInt64 NTSTATUS HResult",
        [FORMAT_PORT] = "Port",
        [FORMAT_IP_ADDRESS] = "IPv4 IPv6",
        [FORMAT_SOCKET_ADDRESS] = "SocketAddress",
    };
    for (size_t format = FORMAT_CHARACTERS; *name && format < ARRAY_COUNT(names); format++)
        if (text_is_among(name, names[format]))
            return (enum value_format)format;
    return FORMAT_PLAIN;
}

// `text` is a number, or the name of an earlier field.
static struct extent read_extent(struct manifest_reader *reader, const char *text)
{
    uint64_t number;
    if (!*text)
        return (struct extent){0};
    if (parse_integer(text, 10, &number) && number <= UINT16_MAX)
        return (struct extent){EXTENT_FIXED, (uint16_t)number};
    for (size_t i = reader->fields.count; i--;)
        if (text_equal(reader->fields.items[i].name, text))
            return (struct extent){EXTENT_IN_FIELD, (uint16_t)i};
    reader->is_readable = false;
    return (struct extent){0};
}

static void start_field(struct manifest_reader *reader, const char **attributes, bool is_struct)
{
    reader->is_readable &=
        reader->fields.count < MAX_SCHEMA_FIELDS && reader->open_structs.count < MAX_SCHEMA_DEPTH;
    if (!reader->is_readable)
        return;
    struct schema_field field = {
        arena_copy_text(&reader->catalog->arena, attribute(attributes, "name")),
        is_struct ? VALUE_STRUCT : type_named(without_prefix(attribute(attributes, "inType"))),
        format_named(without_prefix(attribute(attributes, "outType"))),
        read_extent(reader, attribute(attributes, "count")),
        read_extent(reader, attribute(attributes, "length")),
    };
    reader->is_readable &= field.type != 0;
    if (is_struct)
        vector_push(&reader->open_structs, (unsigned)reader->fields.count);
    vector_push(&reader->fields, field);
}

// A start event and its stop event must share a name, so they take their task's.
static const char *name_event(struct arena *arena, const char **attributes)
{
    const char *task = attribute(attributes, "task");
    const char *opcode = without_prefix(attribute(attributes, "opcode"));
    const char *own = attribute(attributes, *attribute(attributes, "name") ? "name" : "symbol");
    bool is_activity = text_equal(opcode, "Start") || text_equal(opcode, "Stop");
    if (*own && !(is_activity && *task))
        return arena_copy_text(arena, own);
    return name_by_task(arena, task, opcode,
                        is_activity || text_equal(opcode, "Info") ? OPCODE_NONE : UINT8_MAX);
}

static void start_event(struct manifest_reader *reader, const char **attributes)
{
    uint64_t id, version = 0;
    const char *version_text = attribute(attributes, "version");
    if (!parse_integer(attribute(attributes, "value"), 10, &id) || id > UINT16_MAX ||
        (*version_text && (!parse_integer(version_text, 10, &version) || version > UINT8_MAX)))
        return;
    const char *template = attribute(attributes, "template");
    vector_push(&reader->events,
                {{reader->provider, (uint16_t)id, (uint8_t)version},
                 name_event(&reader->catalog->arena, attributes),
                 *template ? string_pool_id(&reader->template_names, template) : 0});
}

static void start_element(void *context, const char *qualified, const char **attributes)
{
    struct manifest_reader *reader = context;
    const char *name = without_prefix(qualified);
    if (reader->is_in_template) {
        if (text_equal(name, "data") || text_equal(name, "struct"))
            start_field(reader, attributes, *name == 's');
    } else if (text_equal(name, "provider")) {
        // The providers of performance counters have a providerGuid instead.
        reader->is_in_provider = guid_from_text(attribute(attributes, "guid"), &reader->provider);
        reader->provider_count += reader->is_in_provider;
        if (reader->is_in_provider)
            schema_catalog_name_provider(reader->catalog, reader->provider,
                                         attribute(attributes, "name"));
    } else if (reader->is_in_provider && text_equal(name, "event")) {
        start_event(reader, attributes);
    } else if (reader->is_in_provider && text_equal(name, "template")) {
        reader->is_in_template = reader->is_readable = true;
        reader->fields.count = reader->open_structs.count = 0;
        reader->template = string_pool_id(&reader->template_names, attribute(attributes, "tid"));
    }
}

static void end_provider(struct manifest_reader *reader)
{
    vector_for_each (event, &reader->events) {
        struct schema schema = *vector_slot(&reader->templates, event->template);
        if (event->template && !schema.name)
            continue;
        schema.name = event->name;
        schema_catalog_add(reader->catalog, event->key, schema);
    }
    forget_provider(reader);
}

static void end_element(void *context, const char *qualified)
{
    struct manifest_reader *reader = context;
    const char *name = without_prefix(qualified);
    if (!reader->is_in_template) {
        if (text_equal(name, "provider"))
            end_provider(reader);
    } else if (text_equal(name, "struct") && reader->is_readable && reader->open_structs.count) {
        unsigned index = reader->open_structs.items[--reader->open_structs.count];
        reader->fields.items[index].descendants = (uint16_t)(reader->fields.count - index - 1);
    } else if (text_equal(name, "template")) {
        reader->is_in_template = false;
        if (reader->is_readable)
            *vector_slot(&reader->templates, reader->template) =
                schema_make(&reader->catalog->arena, "", &reader->fields);
    }
}

static void start_doctype(void *context, const char *name, const char *system_id,
                          const char *public_id, int has_subset)
{
    refuse(context, "it has a DOCTYPE, which no manifest needs");
}

// Tools often save a manifest in another encoding than it declares, so its first bytes decide.
static const char *encoding_of(struct bytes xml)
{
    uint64_t start = integer_at(xml, 0, 2);
    return start == 0xfeff || start == 0xfffe ? "UTF-16" : start == '<' ? "UTF-16LE" : "UTF-8";
}

struct error *schema_catalog_add_manifest(struct schema_catalog *catalog, struct bytes xml)
{
    CLEANUP(manifest_reader_deinit)
    struct manifest_reader reader = {catalog, XML_ParserCreate(encoding_of(xml))};
    if (!reader.parser)
        out_of_memory(KIB);
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, start_element, end_element);
    XML_SetStartDoctypeDeclHandler(reader.parser, start_doctype);
    if (XML_Parse(reader.parser, (const char *)xml.data, (int)minimum(xml.size, (size_t)INT_MAX),
                  XML_TRUE) != XML_STATUS_OK)
        return error_failure("line %lu: %s", XML_GetCurrentLineNumber(reader.parser),
                             reader.fault ?: XML_ErrorString(XML_GetErrorCode(reader.parser)));
    return reader.provider_count ? NULL : error_failure("it has no <provider> with a guid");
}
