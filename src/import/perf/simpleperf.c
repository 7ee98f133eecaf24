#include "import/perf/simpleperf.h"

#include "base/numbers.h"
#include "base/text.h"
#include "import/perf/event_names.h"

// The field numbers in simpleperf's protocol buffers.
enum {
    FILE_PATH = 1,
    FILE_KIND = 2,
    FILE_CODE_ADDRESS = 3,
    FILE_SYMBOL = 4,
    FILE_ELF = 6,
    FILE_KERNEL_MODULE = 7,
    SYMBOL_ADDRESS = 1,
    SYMBOL_SIZE = 2,
    SYMBOL_NAME = 3,
    DETAILS_CODE_OFFSET = 1,
    FIELD_LIMIT = 8,
};

struct message_field {
    uint64_t number, value;
    struct bytes bytes;
};

// The last value of each field, by number.
struct message {
    struct message_field fields[FIELD_LIMIT];
};

void simpleperf_deinit(struct simpleperf *simpleperf)
{
    vector_for_each (file, &simpleperf->files)
        if (*file)
            symbol_table_deinit(&(*file)->symbols);
    vector_deinit(&simpleperf->files);
    string_pool_deinit(&simpleperf->paths);
    id_map_deinit(&simpleperf->files_by_id);
    kallsyms_deinit(&simpleperf->kallsyms);
}

static struct stored_file *add_file(struct perf_description *description, const char *path,
                                    uint64_t kind, uint64_t code_address)
{
    struct simpleperf *simpleperf = &description->simpleperf;
    struct stored_file **slot =
        vector_slot(&simpleperf->files, string_pool_id(&simpleperf->paths, path));
    if (!*slot)
        *slot = arena_allocate(&description->arena, sizeof(**slot));
    (*slot)->kind = (uint32_t)kind;
    (*slot)->code_address = code_address;
    (*slot)->code_offset = STORED_OFFSET_UNKNOWN;
    return *slot;
}

static void add_symbol(struct perf_description *description, struct stored_file *file,
                       uint64_t address, uint64_t size, struct bytes name)
{
    // Frames already point into a table that is finished.
    if (!name.size || file->is_finished)
        return;
    char *copy = arena_format(&description->arena, "%.*s", (int)name.size, name.data);
    // "function [module]"
    if (file->kind == STORED_KERNEL)
        *strchrnul(copy, ' ') = '\0';
    vector_push(&file->symbols.symbols,
                (struct symbol){.address = address,
                                .name = copy,
                                .size = (uint32_t)minimum(size, (uint64_t)UINT32_MAX)});
}

const struct stored_file *simpleperf_find_file(struct simpleperf *simpleperf, const char *path)
{
    uint32_t id = string_pool_find(&simpleperf->paths, path);
    struct stored_file *file = id ? simpleperf->files.items[id] : NULL;
    if (file && !file->is_finished) {
        symbol_table_finish(&file->symbols);
        file->is_finished = true;
    }
    return file;
}

static bool read_file(struct perf_description *description, struct bytes entry)
{
    struct cursor cursor = cursor_over(entry);
    const char *path = cursor_string(&cursor);
    uint32_t kind = cursor_u32(&cursor);
    struct stored_file *file = add_file(description, path, kind, cursor_u64(&cursor));
    for (uint32_t left = cursor_u32(&cursor); left && !cursor.overrun; left--) {
        uint64_t address = cursor_u64(&cursor), size = cursor_u32(&cursor);
        add_symbol(description, file, address, size, text_bytes(cursor_string(&cursor)));
    }
    if ((kind == STORED_ELF || kind == STORED_KERNEL_MODULE) && cursor.left)
        file->code_offset = cursor_u64(&cursor);
    return !cursor.overrun;
}

static struct message_field next_field(struct cursor *cursor)
{
    enum {
        VARINT = 0,
        FIXED_64 = 1,
        SIZED = 2,
        FIXED_32 = 5,
    };
    uint64_t key = cursor_varint(cursor), type = key & 7;
    struct message_field field = {key >> 3};
    if (type == VARINT)
        field.value = cursor_varint(cursor);
    else if (type == SIZED)
        field.bytes = cursor_bytes(cursor, cursor_varint(cursor));
    else
        cursor_bytes(cursor, type == FIXED_64 ? 8 : type == FIXED_32 ? 4 : UINT64_MAX);
    return field;
}

static bool read_message(struct bytes bytes, struct message *ret)
{
    *ret = (struct message){0};
    struct cursor cursor = cursor_over(bytes);
    while (cursor.left) {
        struct message_field field = next_field(&cursor);
        if (field.number < FIELD_LIMIT)
            ret->fields[field.number] = field;
    }
    return !cursor.overrun;
}

static bool read_file_message(struct perf_description *description, struct bytes entry)
{
    struct message message, part;
    const struct message_field *fields = message.fields;
    if (!read_message(entry, &message) ||
        !read_message(fields[fields[FILE_ELF].number ? FILE_ELF : FILE_KERNEL_MODULE].bytes, &part))
        return false;
    struct bytes name = fields[FILE_PATH].bytes;
    if (!name.size)
        return true;
    AUTO_FREE char *path = text_format("%.*s", (int)name.size, name.data);
    struct stored_file *file =
        add_file(description, path, fields[FILE_KIND].value, fields[FILE_CODE_ADDRESS].value);
    file->code_offset = part.fields[DETAILS_CODE_OFFSET].value;
    for (struct cursor cursor = cursor_over(entry); cursor.left;) {
        struct message_field field = next_field(&cursor);
        if (field.number != FILE_SYMBOL)
            continue;
        if (!read_message(field.bytes, &part))
            return false;
        add_symbol(description, file, part.fields[SYMBOL_ADDRESS].value,
                   part.fields[SYMBOL_SIZE].value, part.fields[SYMBOL_NAME].bytes);
    }
    return true;
}

// Lines of "NAME,TYPE,CONFIG".
static void read_event_types(struct perf_description *description, const char *text)
{
    AUTO_FREE char *lines = text_copy(text);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        char *config = strrchr(line, ',');
        const char *type = config ? memrchr(line, ',', (size_t)(config - line)) : NULL;
        if (type)
            perf_name_config(description, (uint32_t)strtoul(type + 1, NULL, 10),
                             strtoull(config + 1, NULL, 10),
                             (struct bytes){(const uint8_t *)line, (size_t)(type - line)});
    }
}

static void read_meta_info(struct perf_description *description, struct cursor *cursor)
{
    struct simpleperf *simpleperf = &description->simpleperf;
    // Some versions pad the section with zeros.
    while (cursor->left && *cursor->next) {
        const char *key = cursor_string(cursor), *value = cursor_string(cursor);
        if (text_equal(key, "simpleperf_version"))
            simpleperf->version = arena_copy_text(&description->arena, value);
        else if (text_equal(key, "event_type_info"))
            read_event_types(description, value);
        else if (text_equal(key, "trace_offcpu"))
            simpleperf->traces_off_cpu = text_equal(value, "true");
        else if (text_equal(key, "timestamp"))
            simpleperf->ended_unix_ns = strtoull(value, NULL, 10) * NS_PER_SECOND;
    }
}

bool simpleperf_add_feature(struct perf_description *description, uint64_t feature,
                            struct bytes contents)
{
    description->simpleperf.is_recorder = true;
    struct cursor cursor = cursor_over(contents);
    if (feature == SIMPLEPERF_FEATURE_META_INFO) {
        read_meta_info(description, &cursor);
        return !cursor.overrun;
    }
    while (cursor.left) {
        struct bytes entry = cursor_bytes(&cursor, cursor_u32(&cursor));
        if (entry.size &&
            !(feature == SIMPLEPERF_FEATURE_FILES ? read_file(description, entry)
                                                  : read_file_message(description, entry)))
            return false;
    }
    return !cursor.overrun;
}

static void read_kallsyms(struct simpleperf *simpleperf, struct bytes contents)
{
    if (simpleperf->kallsyms.text.count || !contents.size)
        return;
    struct buffer text = {0};
    buffer_append(&text, contents.data, contents.size);
    kallsyms_init(&simpleperf->kallsyms, text);
}

static void read_file_record(struct perf_description *description, struct cursor *cursor)
{
    struct simpleperf *simpleperf = &description->simpleperf;
    uint64_t kind = cursor_u64(cursor), id = cursor_u64(cursor), address = cursor_u64(cursor);
    const char *path = cursor_string(cursor);
    if (!string_pool_find(&simpleperf->paths, path))
        add_file(description, path, kind, address);
    *id_map_slot(&simpleperf->files_by_id, 0, id) = string_pool_id(&simpleperf->paths, path);
}

static void read_symbol_record(struct perf_description *description, struct cursor *cursor)
{
    uint64_t address = cursor_u64(cursor), size = cursor_u64(cursor);
    uint32_t path = id_map_get(&description->simpleperf.files_by_id, 0, cursor_u64(cursor));
    if (path)
        add_symbol(description, description->simpleperf.files.items[path], address, size,
                   text_bytes(cursor_string(cursor)));
}

// Events are opened anew for each CPU that comes online, and for threads that are found later.
static void read_event_ids(struct perf_description *description, struct cursor *cursor)
{
    for (uint64_t left = cursor_u64(cursor); left && !cursor->overrun; left--) {
        uint64_t event = cursor_u64(cursor), id = cursor_u64(cursor);
        if (event < description->events.count)
            *id_map_slot(&description->events_by_id, 0, id) = (uint32_t)event + 1;
    }
}

// simpleperf's call chain and unwinding records are only for debugging, and are ignored.
bool simpleperf_add_record(struct perf_description *description, uint32_t type, struct bytes body)
{
    description->simpleperf.is_recorder = true;
    struct cursor cursor = cursor_over(body);
    if (type == SIMPLEPERF_RECORD_KALLSYMS)
        read_kallsyms(&description->simpleperf, cursor_bytes(&cursor, cursor_u32(&cursor)));
    else if (type == SIMPLEPERF_RECORD_TRACING_DATA)
        perf_add_tracing_data(description, cursor_bytes(&cursor, cursor_u32(&cursor)));
    else if (type == SIMPLEPERF_RECORD_FILE)
        read_file_record(description, &cursor);
    else if (type == SIMPLEPERF_RECORD_SYMBOL)
        read_symbol_record(description, &cursor);
    else if (type == SIMPLEPERF_RECORD_EVENT_IDS)
        read_event_ids(description, &cursor);
    return !cursor.overrun;
}
