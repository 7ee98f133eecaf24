// The events of providers, with typed fields if a schema is known, and otherwise with their bytes.
#include <xxhash.h>

#include "import/etl/importer.h"
#include "trace/kernel_events.h"

#define MAX_LEVEL 5
#define MARK_OPCODE 34
// Past this many kinds of event, further kinds share one type.
#define MAX_KINDS 65536
// Four fields are reserved: the activity's id, its GUID, the related GUID, and leftover bytes.
#define MAX_OWN_FIELDS (MAX_EVENT_FIELDS - 4)

enum extra_field {
    WITH_ACTIVITY = 1,
    WITH_RELATED = 2,
    WITH_REST = 4,
    AS_BYTES = 8,
};

void etl_providers_deinit(struct etl_providers *providers)
{
    id_map_deinit(&providers->event_numbers);
    vector_deinit(&providers->events);
    payload_values_deinit(&providers->values);
}

static const struct guid marks_guid = {
    0xce1dbfb4, 0x137e, 0x4da6, {0x87, 0xb0, 0x3f, 0x59, 0xaa, 0x10, 0x2c, 0xbc}};

static const struct event_field raw_fields[] = {{"id", FIELD_UNSIGNED},
                                                {"version", FIELD_UNSIGNED},
                                                {"opcode", FIELD_UNSIGNED},
                                                {"data", FIELD_BYTES}};
static const struct event_field surplus_fields[] = {
    {"guid", FIELD_TEXT}, {"id", FIELD_UNSIGNED}, {"data", FIELD_BYTES}};
static const struct event_type surplus_event = {"etw", "other", .field_count = 3,
                                                .fields = surplus_fields};
static const struct event_field text_field = {"text", FIELD_TEXT};
static const struct event_type mark_event = {OWN_PROVIDER, "mark", .field_count = 1,
                                             .fields = &text_field};
static const struct schema text_schema = {NULL, &(const struct schema_field){"text", VALUE_UTF16},
                                          1};

// An event that is being imported.
struct provided {
    const struct etl_record *record;
    struct record_descriptor descriptor;
    struct bytes own_schema;
    struct provider_event *kind;
    unsigned extras;
};

static struct provider_event *find_kind(struct etl_importer *importer, const struct provided *event)
{
    const struct etl_record *record = event->record;
    const struct record_descriptor *descriptor = &event->descriptor;
    uint32_t narrow = (uint32_t)record->id << 16 | (uint32_t)record->version << 8 |
                      record->pointer_size << 3 | descriptor->is_text << 2 | record->kind;
    uint64_t wide =
        hash_integer(hash_integer(guid_hash(descriptor->provider)) ^ descriptor->keywords) ^
        (descriptor->level << 8 | descriptor->opcode);
    if (event->own_schema.size)
        wide = XXH3_64bits_withSeed(event->own_schema.data, event->own_schema.size, wide);
    uint32_t number = id_map_get(&importer->providers.event_numbers, narrow, wide);
    if (number)
        return &importer->providers.events.items[number - 1];
    if (importer->providers.events.count == MAX_KINDS)
        return NULL;
    struct provider_event *kind =
        vector_slot(&importer->providers.events,
                    id_map_number(&importer->providers.event_numbers, narrow, wide) - 1);
    const struct schema *known =
        descriptor->is_text ? &text_schema
        : record->kind == RECORD_KERNEL || record->kind == RECORD_WPP
            ? NULL
            : schema_catalog_find(&importer->descriptions.catalog,
                                  (struct schema_key){descriptor->provider, record->id,
                                                      record->version,
                                                      record->kind == RECORD_CLASSIC});
    if (event->own_schema.size)
        kind->has_schema =
            tracelogging_read_schema(event->own_schema, &importer->arena, &kind->schema);
    else if ((kind->has_schema = known))
        kind->schema = *known;
    return kind;
}

static const char *provider_name(struct etl_importer *importer, const struct provided *event)
{
    if (event->record->kind == RECORD_KERNEL)
        return KERNEL_PROVIDER;
    struct cursor traits = cursor_from(record_find_item(event->record, ITEM_PROVIDER_TRAITS), 2);
    importer->text.count = 0;
    append_narrow(&importer->text, cursor_terminated(&traits, 1));
    struct guid guid = event->descriptor.provider;
    schema_catalog_name_provider(&importer->descriptions.catalog, guid,
                                 buffer_text(&importer->text));
    const char *name = importer->text.count
                           ? buffer_text(&importer->text)
                           : schema_catalog_provider_name(&importer->descriptions.catalog, guid);
    // Readers interpret the events of these two providers, so no other may take their names.
    return name && !text_is_among(name, KERNEL_PROVIDER " " OWN_PROVIDER)
               ? name
               : arena_copy_text(&importer->arena, guid_text(guid).text);
}

static const char *kernel_event_name(struct arena *arena, uint16_t id)
{
    static const char *const groups[] = {
        [0] = "log",    [1] = "disk",      [2] = "memory", [3] = "process",  [4] = "file",
        [5] = "thread", [6] = "tcp",       [8] = "udp",    [9] = "registry", [11] = "config",
        [14] = "pool",  [15] = "perfinfo", [16] = "heap",  [17] = "object",  [18] = "power",
        [20] = "image", [24] = "stack",    [26] = "alpc",
    };
    unsigned group = id >> 8, opcode = id & UINT8_MAX;
    return id == KERNEL_LOG_HEADER ? "log_header"
           : group < ARRAY_COUNT(groups) && groups[group]
               ? arena_format(arena, "%s_%u", groups[group], opcode)
               : arena_format(arena, "group%u_%u", group, opcode);
}

static enum event_opcode activity_opcode(const struct provided *event)
{
    unsigned opcode = event->descriptor.opcode;
    return !(event->extras & AS_BYTES) && event->kind->schema.name && opcode <= OPCODE_STOP
               ? (enum event_opcode)opcode
               : OPCODE_NONE;
}

// A start and a stop are paired by name, so LoadStart and Load/Stop both become Load.
static const char *event_name(struct arena *arena, const struct provided *event)
{
    const char *name = event->extras & AS_BYTES ? NULL : event->kind->schema.name;
    if (event->record->kind == RECORD_KERNEL)
        return kernel_event_name(arena, event->record->id);
    if (!name)
        return arena_format(arena, "%u", event->record->id);
    const char *ending = activity_opcode(event) == OPCODE_START ? "Start" : "Stop";
    if (!activity_opcode(event) || !text_ends_with(name, ending))
        return name;
    size_t length = strlen(name) - strlen(ending);
    length -= length && strchr("/._", name[length - 1]);
    return length ? arena_format(arena, "%.*s", (int)length, name) : "Activity";
}

static struct event_layout define_type(struct etl_importer *importer, const struct provided *event)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct event_field fields[MAX_EVENT_FIELDS];
    size_t count = 0;
    if (activity_opcode(event))
        fields[count++] = (struct event_field){"activity_id", FIELD_HEX};
    if (event->extras & AS_BYTES) {
        memcpy(fields, raw_fields, sizeof(raw_fields));
        count = ARRAY_COUNT(raw_fields);
    } else {
        count += payload_fields(&event->kind->schema, event->record->pointer_size, MAX_OWN_FIELDS,
                                &arena, fields + count);
    }
    if (event->extras & WITH_REST)
        fields[count++] = (struct event_field){"more_data", FIELD_BYTES};
    if (event->extras & WITH_ACTIVITY)
        fields[count++] = (struct event_field){"activity_guid", FIELD_TEXT};
    if (event->extras & WITH_RELATED)
        fields[count++] = (struct event_field){"related_activity_guid", FIELD_TEXT};
    return define_event_type(
        importer,
        &(struct event_type){provider_name(importer, event), event_name(&arena, event),
                             minimum(event->descriptor.level, MAX_LEVEL), activity_opcode(event),
                             event->descriptor.keywords, (unsigned)count, fields});
}

static struct event_value event_bytes(struct bytes bytes)
{
    return (struct event_value){.size = bytes.size, .data = bytes.data};
}

// Gives the values that come from the payload, and returns how many.
static size_t read_values(struct etl_importer *importer, struct provided *event,
                          struct event_value *values)
{
    const struct etl_record *record = event->record;
    struct payload_values *decoded = &importer->providers.values;
    if (!event->kind->has_schema || !payload_decode(&event->kind->schema, record->pointer_size,
                                                    MAX_OWN_FIELDS, record->payload, decoded)) {
        bool is_kernel = record->kind == RECORD_KERNEL;
        importer->counts.schema_mismatches += event->kind->has_schema || event->own_schema.size;
        importer->counts.undescribed += record->kind == RECORD_MODERN && !event->kind->has_schema;
        event->extras |= AS_BYTES;
        values[0] = event_number(record->id);
        values[1] = event_number(record->version);
        values[2] = event_number(is_kernel ? record->id & UINT8_MAX : event->descriptor.opcode);
        values[3] = event_bytes(record->payload);
        return ARRAY_COUNT(raw_fields);
    }
    size_t count = 0;
    // Without a GUID, a stop belongs to the last start of its thread.
    if (activity_opcode(event))
        values[count++] = event_number(guid_hash(event->descriptor.activity) ?: record->tid);
    memcpy(values + count, decoded->values, decoded->count * sizeof(*values));
    count += decoded->count;
    if (decoded->rest.size) {
        event->extras |= WITH_REST;
        values[count++] = event_bytes(decoded->rest);
    }
    return count;
}

static bool import_mark(struct etl_importer *importer, struct due_record due, struct guid provider)
{
    if (!record_is(due.record, KERNEL_MARK) &&
        (due.record->id != MARK_OPCODE || !guid_equal(provider, marks_guid)))
        return false;
    struct bytes text = due.record->payload;
    importer->text.count = 0;
    (text.size > 2 && !text.data[1] ? append_utf16 : append_narrow)(&importer->text, text);
    write_event(importer, &mark_event, (struct event_context){due.time_ns, 0, EVENT_NO_CPU},
                EVENT_VALUES(event_text(buffer_text(&importer->text))));
    return true;
}

void import_provider_event(struct etl_importer *importer, struct due_record due)
{
    const struct etl_record *record = due.record;
    struct provided event = {record, .own_schema = record_find_item(record, ITEM_SCHEMA)};
    if (record->kind != RECORD_KERNEL)
        event.descriptor = record_describe(record);
    if (import_mark(importer, due, event.descriptor.provider))
        return;
    if (record->kind == RECORD_MODERN)
        *(event.own_schema.size ? &importer->counts.tracelogging : &importer->counts.manifest) += 1;
    // The program that wrote the file, or merged it later, is no part of the recording.
    bool is_of_log = record->kind == RECORD_KERNEL && record->id >> 8 == KERNEL_LOG_HEADER >> 8;
    struct event_context context =
        context_of(importer, due, is_of_log ? NULL : writing_thread(importer, due));
    event.kind = find_kind(importer, &event);
    if (!event.kind) {
        write_event(importer, &surplus_event, context,
                    EVENT_VALUES(event_text(guid_text(event.descriptor.provider).text),
                                 event_number(record->id), event_bytes(record->payload)));
        return;
    }

    struct event_value values[MAX_EVENT_FIELDS];
    size_t count = read_values(importer, &event, values);
    struct cursor related = cursor_over(record_find_item(record, ITEM_RELATED_ACTIVITY));
    const struct guid guids[] = {event.descriptor.activity, cursor_guid(&related)};
    struct short_text texts[ARRAY_COUNT(guids)];
    for (size_t i = 0; i < ARRAY_COUNT(guids); i++) {
        if (guid_equal(guids[i], (struct guid){0}))
            continue;
        event.extras |= i ? WITH_RELATED : WITH_ACTIVITY;
        texts[i] = guid_text(guids[i]);
        values[count++] = event_text(texts[i].text);
    }
    struct event_layout *layout = &event.kind->layouts[event.extras];
    if (!layout->type)
        *layout = define_type(importer, &event);
    write_laid_out(importer, layout, context, values);
}
