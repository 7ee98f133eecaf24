// What an event's payload holds. TraceLogging, manifests and the descriptions that merging adds all
// come down to this one form.
#pragma once

#include "base/id_map.h"
#include "import/etl/fields.h"
#include "trace/event.h"

#define MAX_SCHEMA_FIELDS 512
#define MAX_SCHEMA_DEPTH 8

// Windows' own numbers.
enum value_type {
    VALUE_UTF16 = 1,
    VALUE_NARROW = 2,
    VALUE_INT8 = 3,
    VALUE_UINT8 = 4,
    VALUE_INT16 = 5,
    VALUE_UINT16 = 6,
    VALUE_INT32 = 7,
    VALUE_UINT32 = 8,
    VALUE_INT64 = 9,
    VALUE_UINT64 = 10,
    VALUE_FLOAT = 11,
    VALUE_DOUBLE = 12,
    VALUE_BOOLEAN = 13,
    VALUE_BINARY = 14,
    VALUE_GUID = 15,
    VALUE_POINTER = 16,
    VALUE_FILETIME = 17,
    VALUE_SYSTEMTIME = 18,
    VALUE_SID = 19,
    VALUE_HEX32 = 20,
    VALUE_HEX64 = 21,
    VALUE_COUNTED_UTF16 = 22,
    VALUE_COUNTED_NARROW = 23,
    VALUE_STRUCT = 24,
    VALUE_COUNTED_BINARY = 25,
    VALUE_TOKEN_SID = 26, // Ours.
    VALUE_TYPE_LIMIT,
};

// How its provider wants a value shown.
enum value_format {
    FORMAT_PLAIN,
    FORMAT_CHARACTERS,
    FORMAT_TRUTH,
    FORMAT_HEX,
    FORMAT_PORT,
    FORMAT_IP_ADDRESS,
    FORMAT_SOCKET_ADDRESS,
};

// Where a count of elements, or a length, comes from.
struct extent {
    enum {
        EXTENT_NONE,
        EXTENT_FIXED,
        EXTENT_PREFIXED,
        EXTENT_IN_FIELD
    } kind;
    uint16_t number; // The count itself, or the index of the field that holds it.
};

struct schema_field {
    const char *name;
    enum value_type type;
    enum value_format format;
    struct extent count, length;
    uint16_t descendants; // The fields that follow a struct and lie within it.
};

struct schema_fields VECTOR_OF(struct schema_field);

struct schema {
    const char *name; // Or NULL.
    const struct schema_field *fields;
    size_t field_count;
};

struct schema_key {
    struct guid provider;
    uint16_t id;
    uint8_t version;
    bool is_classic;
};

// The schemas that events do not carry themselves. The first schema added for a key wins. A zeroed
// catalog is empty.
struct schema_catalog {
    struct id_map schema_numbers, provider_numbers;
    VECTOR(struct schema) schemas;
    struct text_vector provider_names;
    struct arena arena; // Holds the schemas' strings and fields.
};

void schema_catalog_deinit(struct schema_catalog *catalog);
void schema_catalog_add(struct schema_catalog *catalog, struct schema_key key,
                        struct schema schema);
// Returns NULL if there is no such schema. The result is valid until the next is added.
const struct schema *schema_catalog_find(const struct schema_catalog *catalog,
                                         struct schema_key key);
void schema_catalog_name_provider(struct schema_catalog *catalog, struct guid provider,
                                  const char *name);
// Returns NULL if the provider has no known name.
const char *schema_catalog_provider_name(const struct schema_catalog *catalog,
                                         struct guid provider);
struct schema schema_make(struct arena *arena, const char *name,
                          const struct schema_fields *fields);
// TASK/OPCODE, or only the task for a start or a stop. Either may be empty; NULL if both are.
const char *name_by_task(struct arena *arena, const char *task, const char *opcode_name,
                         unsigned opcode);

// tracelogging.c: reads the schema that an event carries. False if it is malformed.
bool tracelogging_read_schema(struct bytes item, struct arena *arena, struct schema *ret);
// event_info.c: adds a TRACE_EVENT_INFO, unless it is malformed.
void schema_catalog_add_event_info(struct schema_catalog *catalog, struct bytes info);
// manifest.c: adds the events of an instrumentation manifest.
MUST_CHECK struct error *schema_catalog_add_manifest(struct schema_catalog *catalog,
                                                     struct bytes xml);

// payload.c
//
// A struct's members become fields of their own, named OUTER.INNER. An array of numbers stays one,
// and any other array becomes JSON text.

// Storage for one event's values. A zeroed struct is ready for use.
struct payload_values {
    struct event_value values[MAX_EVENT_FIELDS];
    size_t count;
    struct bytes rest; // What the schema, or the limit on fields, left over.
    struct buffer text, scratch;
    uint64_t numbers[MAX_SCHEMA_FIELDS];
};

void payload_values_deinit(struct payload_values *values);
// Gives at most `limit` fields, and returns how many.
size_t payload_fields(const struct schema *schema, size_t pointer_size, size_t limit,
                      struct arena *arena, struct event_field *ret);
// Gives the values of those fields. False if the payload does not fit the schema.
bool payload_decode(const struct schema *schema, size_t pointer_size, size_t limit,
                    struct bytes payload, struct payload_values *ret);
