// Images become modules. What identifies an image's PDB is in other records, which merging adds,
// and which may even be in another file.
#include "import/etl/importer.h"
#include "trace/kernel_event_types.h"

#define MAX_PREFIXES 256
#define SYSTEM_PID 4

void etl_images_deinit(struct etl_images *images)
{
    vector_deinit(&images->link_stamps);
    vector_deinit(&images->pdbs);
    vector_deinit(&images->prefixes);
    string_pool_deinit(&images->module_keys);
    string_pool_deinit(&images->pdb_names);
    vector_deinit(&images->modules);
    vector_deinit(&images->kernel_space);
}

static const struct guid image_facts_guid = {
    0xb3e675d7, 0x2554, 0x4f18, {0x83, 0x0b, 0x27, 0x62, 0x73, 0x25, 0x60, 0xde}};
static const struct guid system_facts_guid = {
    0x9b79ee91, 0xb5fd, 0x41c0, {0xa2, 0x43, 0x42, 0x48, 0xe2, 0x66, 0xe9, 0xd0}};

enum fact_opcode {
    FACT_LINK_STAMP = 0,
    FACT_SYSTEM_PATHS = 33,
    FACT_VOLUME = 35,
    FACT_PDB = 36
};

KERNEL_EVENT(image_rundown_event, "image_rundown", IMAGE_FIELDS);
KERNEL_EVENT(image_stamp_event, "image_stamp", {"address", FIELD_HEX}, {"size", FIELD_UNSIGNED},
             {"link_stamp", FIELD_HEX});
KERNEL_EVENT(image_pdb_event, "image_pdb", {"address", FIELD_HEX}, NAME_FIELD,
             {"build_id", FIELD_BYTES});

// A driver's record names the process that loaded it, but the driver belongs to all: pid 0.
static uint32_t owner_of_image(const struct etl_record *record, uint64_t base, uint32_t pid)
{
    return is_kernel_address(base, 8) ||
                   (record->pointer_size == 4 && pid == SYSTEM_PID && is_kernel_address(base, 4))
               ? 0
               : pid;
}

bool image_parse(const struct etl_record *record, struct image *ret)
{
    struct cursor cursor = cursor_over(record->payload);
    *ret = (struct image){cursor_pointer(&cursor, record)};
    ret->size = cursor_pointer(&cursor, record) & UINT32_MAX;
    ret->pid = owner_of_image(record, ret->base, cursor_u32(&cursor));
    if (record->version >= 2) {
        cursor_u32(&cursor);
        ret->link_stamp = cursor_u32(&cursor);
        cursor_bytes(&cursor, 4 + record->pointer_size + 16);
    }
    ret->path = cursor_terminated(&cursor, 2);
    return record->version && !cursor.overrun && ret->pid != NO_ID &&
           ret->base + ret->size >= ret->base;
}

static void add_prefix(struct etl_importer *importer, const char *device, const char *drive)
{
    if (*device && importer->images.prefixes.count < MAX_PREFIXES)
        vector_push(&importer->images.prefixes, {arena_copy_text(&importer->arena, device),
                                                 arena_copy_text(&importer->arena, drive)});
}

const char *plain_path(struct etl_importer *importer, struct bytes utf16)
{
    struct buffer *raw = &importer->other_text, *plain = &importer->text;
    raw->count = plain->count = 0;
    append_utf16(raw, utf16);
    const char *rest = buffer_text(raw);
    vector_for_each (prefix, &importer->images.prefixes) {
        size_t length = strlen(prefix->device);
        if (strncasecmp(rest, prefix->device, length) == 0) {
            buffer_append_text(plain, prefix->drive);
            rest += length;
            break;
        }
    }
    buffer_append_text(plain, rest);
    for (char *slash = buffer_text(plain); (slash = strchr(slash, '\\'));)
        *slash = '/';
    return buffer_text(plain);
}

static bool parse_fact(struct etl_importer *importer, const struct etl_record *record,
                       struct image_fact *ret)
{
    if ((record->id != FACT_LINK_STAMP && record->id != FACT_PDB) ||
        !guid_equal(record_describe(record).provider, image_facts_guid))
        return false;
    struct cursor cursor = cursor_over(record->payload);
    *ret = (struct image_fact){cursor_pointer(&cursor, record), record->time_ns};
    if (record->id == FACT_LINK_STAMP)
        ret->size = cursor_pointer(&cursor, record) & UINT32_MAX;
    ret->pid = owner_of_image(record, ret->base, cursor_u32(&cursor));
    if (record->id == FACT_LINK_STAMP) {
        ret->link_stamp = cursor_u32(&cursor);
        return !cursor.overrun;
    }
    struct guid guid = cursor_guid(&cursor);
    struct guid as_written = {__builtin_bswap32(guid.first), __builtin_bswap16(guid.second),
                              __builtin_bswap16(guid.third)};
    memcpy(as_written.rest, guid.rest, sizeof(guid.rest));
    uint32_t age = __builtin_bswap32(cursor_u32(&cursor));
    memcpy(ret->build_id, &as_written, GUID_SIZE);
    memcpy(ret->build_id + GUID_SIZE, &age, sizeof(age));
    importer->text.count = 0;
    append_narrow(&importer->text, cursor_terminated(&cursor, 1));
    const char *name = path_base_name(buffer_text(&importer->text)), *slash = strrchr(name, '\\');
    ret->pdb_name = string_pool_intern(&importer->images.pdb_names, slash ? slash + 1 : name);
    return !cursor.overrun;
}

void survey_image_fact(struct etl_importer *importer, const struct etl_record *record)
{
    struct image_fact fact;
    if (parse_fact(importer, record, &fact)) {
        vector_push(fact.pdb_name ? &importer->images.pdbs : &importer->images.link_stamps, fact);
    } else if ((record->id == FACT_VOLUME || record->id == FACT_SYSTEM_PATHS) &&
               guid_equal(record_describe(record).provider, system_facts_guid)) {
        struct cursor cursor = cursor_over(record->payload);
        const char *first = cursor_utf16(&cursor, &importer->text);
        const char *second = cursor_utf16(&cursor, &importer->other_text);
        if (record->id == FACT_SYSTEM_PATHS && !text_ends_with(second, "\\"))
            buffer_append_text(&importer->other_text, "\\");
        add_prefix(importer, record->id == FACT_VOLUME ? first : "\\SystemRoot\\",
                   buffer_text(&importer->other_text));
        // Some records leave the volume out, which is known for Windows' own folder.
        const char *folder = buffer_text(&importer->other_text);
        if (record->id == FACT_SYSTEM_PATHS && strlen(folder) > 3 && folder[1] == ':')
            add_prefix(importer, folder + 2, folder);
    }
}

bool import_image_fact(struct etl_importer *importer, struct due_record due)
{
    struct image_fact fact;
    if (!parse_fact(importer, due.record, &fact))
        return false;
    const struct process *process = tasks_process_of(&importer->tasks, fact.pid);
    struct event_context context =
        context_of(importer, due, process ? process->first_thread : NULL);
    if (fact.pdb_name)
        write_event(importer, &image_pdb_event, context,
                    EVENT_VALUES(event_number(fact.base), event_text(fact.pdb_name),
                                 {.size = sizeof(fact.build_id), .data = fact.build_id}));
    else
        write_event(importer, &image_stamp_event, context,
                    EVENT_VALUES(event_number(fact.base), event_number(fact.size),
                                 event_number(fact.link_stamp)));
    return true;
}

static int by_place_and_time(const void *left, const void *right)
{
    const struct image_fact *a = left, *b = right;
    int order = three_way(a->pid, b->pid) ?: three_way(a->base, b->base);
    return order ?: three_way(a->time_ns, b->time_ns);
}

void finish_image_survey(struct etl_importer *importer)
{
    vector_sort(&importer->images.link_stamps, by_place_and_time);
    vector_sort(&importer->images.pdbs, by_place_and_time);
    add_prefix(importer, "\\??\\", "");
}

static const struct image_fact *nearest_fact(const struct image_facts *facts,
                                             const struct image *image, int64_t time_ns)
{
    struct image_fact key = {image->base, time_ns, image->pid};
    size_t low = 0, high = facts->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_place_and_time(&facts->items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct image_fact *nearest = NULL;
    for (size_t i = low ? low - 1 : 0; i <= low && i < facts->count; i++) {
        const struct image_fact *fact = &facts->items[i];
        if (fact->pid == key.pid && fact->base == key.base &&
            (!nearest || llabs(fact->time_ns - time_ns) < llabs(nearest->time_ns - time_ns)))
            nearest = fact;
    }
    return nearest;
}

static bool have_one_stem(const char *a, const char *b)
{
    size_t length = strcspn(a, ".");
    return length == strcspn(b, ".") && strncasecmp(a, b, length) == 0;
}

// An image fact nearly always has the time of its image's record. At any other time, another image
// may have had the address, so the link stamps must agree or, without stamps, the names.
static const struct image_fact *find_fact(const struct etl_importer *importer,
                                          const struct image_facts *facts,
                                          const struct image *image, const char *path,
                                          int64_t time_ns)
{
    const struct image_fact *fact = nearest_fact(facts, image, time_ns);
    if (!fact || llabs(fact->time_ns - time_ns) <= (int64_t)NS_PER_US)
        return fact;
    const struct image_fact *stamp =
        nearest_fact(&importer->images.link_stamps, image, fact->time_ns);
    const struct image_fact *pdb = nearest_fact(&importer->images.pdbs, image, fact->time_ns);
    if (stamp && stamp->size != image->size)
        return NULL;
    if (stamp && image->link_stamp)
        return stamp->link_stamp == image->link_stamp ? fact : NULL;
    return pdb && have_one_stem(pdb->pdb_name, path_base_name(path)) ? fact : NULL;
}

static struct trace_module *module_of(struct etl_importer *importer, const struct image *image,
                                      int64_t time_ns)
{
    const char *path = plain_path(importer, image->path);
    const struct image_fact *stamp =
        find_fact(importer, &importer->images.link_stamps, image, path, time_ns);
    const struct image_fact *pdb =
        find_fact(importer, &importer->images.pdbs, image, path, time_ns);
    struct trace_module row = {
        .kind = image->pid ? MODULE_BINARY : MODULE_KERNEL,
        .flags = MODULE_PE,
        .path = path,
        .build_id = {pdb ? pdb->build_id : NULL, pdb ? sizeof(pdb->build_id) : 0},
        .pdb_name = pdb ? pdb->pdb_name : NULL,
        .link_stamp = image->link_stamp
                          ?: stamp ? stamp->link_stamp
                                   : 0,
        .image_size = image->size,
    };
    // One file's path has several spellings, and its link stamp is not always known.
    struct buffer *key = &importer->other_text;
    key->count = 0;
    buffer_append_varint(key, row.image_size * 2 + 1 + (row.kind << 40));
    if (pdb)
        for (size_t i = 0; i < row.build_id.size; i += 4)
            buffer_append_varint(key, integer_at(row.build_id, i, 4) + 1);
    buffer_append_text(key, pdb ? path_base_name(row.path) : row.path);
    char *text = buffer_text(key);
    text_to_lower_case(text + key->count - strlen(pdb ? path_base_name(row.path) : row.path));
    struct trace_module **module =
        vector_slot(&importer->images.modules, string_pool_id(&importer->images.module_keys, text));
    if (!*module) {
        row.path = arena_copy_text(&importer->arena, row.path);
        *module = arena_copy(&importer->arena, &row, sizeof(row));
    }
    return *module;
}

static struct range_map *space_of(struct etl_importer *importer, uint32_t pid, uint64_t now_ns)
{
    return pid ? &find_thread(importer, pid, NO_ID, now_ns)->process->address_space
               : &importer->images.kernel_space;
}

void map_image(struct etl_importer *importer, const struct image *image, int64_t time_ns,
               uint64_t now_ns)
{
    importer->frames.code_version++;
    range_map_insert(space_of(importer, image->pid, now_ns),
                     (struct range){image->base, image->base + image->size, image->base,
                                    module_of(importer, image, time_ns)});
}

bool import_image(struct etl_importer *importer, struct due_record due)
{
    struct image image;
    uint16_t id = due.record->id;
    if (!image_parse(due.record, &image))
        return false;
    bool is_rundown = id == KERNEL_IMAGE_AT_START || id == KERNEL_IMAGE_AT_END;
    const struct thread *thread = find_thread(
        importer, image.pid, !is_rundown && due.record->pid == image.pid ? due.record->tid : NO_ID,
        due.time_ns);
    struct event_context context = context_of(importer, due, thread);
    struct range_map *space = space_of(importer, image.pid, due.time_ns);
    const struct range *known = range_map_find(space, image.base);
    importer->frames.code_version += id == KERNEL_IMAGE_UNLOAD;
    if (id == KERNEL_IMAGE_UNLOAD)
        range_map_insert(space, (struct range){image.base, image.base + image.size});
    else if (!is_rundown || !known || !known->object || known->value != image.base)
        map_image(importer, &image, due.record->time_ns - importer->shift_ns, due.time_ns);
    write_event(importer,
                id == KERNEL_IMAGE_UNLOAD   ? &image_unload_event
                : id == KERNEL_IMAGE_AT_END ? &image_rundown_event
                                            : &image_load_event,
                context,
                EVENT_VALUES(event_text(plain_path(importer, image.path)), event_number(image.base),
                             event_number(image.size), event_number(is_rundown)));
    return true;
}
