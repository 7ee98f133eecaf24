#include "binary/pdb/file.h"

#include "base/memory.h"
#include "binary/pdb/records.h"
#include "os/file.h"

#define INDEX_SIGNATURE UINT32_MAX
#define CONTRIBUTIONS_VERSION_2 (0xeffe0000 + 20140516)

// The positions in the index's list of further streams.
enum extra_stream {
    EXTRA_OMAP_TO_LINKED = 3,
    EXTRA_SECTIONS = 5,
    EXTRA_LINKED_SECTIONS = 10,
};

struct index_parts {
    uint32_t age;
    struct bytes units, contributions, section_map, extra_streams;
};

struct bytes pdb_file_read(struct pdb_file *file, uint32_t stream, struct buffer *ret)
{
    ret->count = 0;
    if (stream != PDB_NO_STREAM && !pdb_container_read(&file->container, stream, ret))
        file->is_damaged = true;
    return buffer_bytes(ret);
}

// The map of named streams is a hash table: its names, two sets of bits, and then its entries.
static uint32_t find_named_stream(struct cursor map, const char *wanted)
{
    struct bytes names = cursor_bytes(&map, cursor_u32(&map));
    uint32_t count = cursor_u32(&map);
    cursor_u32(&map);
    for (int set = 0; set < 2; set++)
        cursor_bytes(&map, (uint64_t)cursor_u32(&map) * sizeof(uint32_t));
    for (uint32_t i = 0; i < count && !map.overrun; i++) {
        struct cursor name = cursor_from(names, cursor_u32(&map));
        uint32_t stream = cursor_u32(&map);
        if (bytes_equal(cursor_bytes(&name, strlen(wanted) + 1),
                        (struct bytes){(const uint8_t *)wanted, strlen(wanted) + 1}))
            return stream;
    }
    return PDB_NO_STREAM;
}

static bool split_index(struct pdb_file *file, struct bytes stream, struct index_parts *ret)
{
    struct cursor index = cursor_over(stream);
    uint32_t signature = cursor_u32(&index);
    cursor_u32(&index);
    ret->age = cursor_u32(&index);
    cursor_bytes(&index, 8); // Two hash tables, and the linker's version.
    file->globals_stream = (uint16_t)cursor_u32(&index);
    struct cursor sizes = cursor_part(&index, 24);
    uint32_t extra_size = cursor_u32(&index), edit_size = cursor_u32(&index);
    file->elf_machine = elf_machine_of_pe(cursor_u32(&index) >> 16);
    cursor_u32(&index);

    ret->units = cursor_bytes(&index, cursor_u32(&sizes));
    ret->contributions = cursor_bytes(&index, cursor_u32(&sizes));
    ret->section_map = cursor_bytes(&index, cursor_u32(&sizes));
    cursor_bytes(&index, cursor_u32(&sizes)); // Source files.
    cursor_bytes(&index, cursor_u32(&sizes)); // Type servers.
    cursor_bytes(&index, edit_size);
    ret->extra_streams = cursor_bytes(&index, extra_size);
    return signature == INDEX_SIGNATURE && !index.overrun;
}

static struct bytes read_extra(struct pdb_file *file, const struct index_parts *index,
                               enum extra_stream which, struct buffer *ret)
{
    struct cursor list = cursor_from(index->extra_streams, which * sizeof(uint16_t));
    uint32_t stream = (uint32_t)cursor_integer(&list, 2);
    return pdb_file_read(file, list.overrun ? PDB_NO_STREAM : stream, ret);
}

static struct error *read_layout(struct pdb_file *file, const struct index_parts *index,
                                 uint64_t image_size)
{
    struct pdb_layout *layout = &file->layout;
    AUTO_VECTOR struct buffer stream = {0};
    pdb_layout_add_omap(layout, read_extra(file, index, EXTRA_OMAP_TO_LINKED, &stream));
    bool is_rearranged = layout->omap.count;
    pdb_layout_add_headers(
        layout,
        read_extra(file, index, is_rearranged ? EXTRA_LINKED_SECTIONS : EXTRA_SECTIONS, &stream));
    if (!layout->sections.count &&
        !pdb_layout_add_sizes(layout, index->section_map, is_rearranged ? 0 : image_size))
        return error_failure("has no section headers, and its sections do not fill the image");
    return NULL;
}

static void read_units(struct pdb_file *file, struct bytes list)
{
    for (struct cursor entries = cursor_over(list); entries.left;) {
        size_t before = entries.left;
        struct pdb_unit_header unit;
        cursor_bytes(&entries, 34); // Its first contribution, and flags.
        unit.stream = (uint32_t)cursor_integer(&entries, 2);
        unit.symbols_size = cursor_u32(&entries);
        unit.old_lines_size = cursor_u32(&entries);
        unit.lines_size = cursor_u32(&entries);
        cursor_bytes(&entries, 16);
        cursor_string(&entries); // The object file.
        cursor_string(&entries); // The library that held it.
        if (entries.overrun)
            return;
        cursor_pad(&entries, before - entries.left);
        vector_push(&file->units, unit);
        file->has_lines |= unit.stream != PDB_NO_STREAM && unit.lines_size;
    }
}

static int compare_contributions(const void *left, const void *right)
{
    const struct pdb_contribution *a = left, *b = right;
    return three_way(a->range.start, b->range.start) ?: three_way(b->unit, a->unit);
}

static void read_contributions(struct pdb_file *file, struct bytes list)
{
    struct cursor entries = cursor_over(list);
    size_t entry_size = cursor_u32(&entries) == CONTRIBUTIONS_VERSION_2 ? 32 : 28;
    while (entries.left >= entry_size) {
        struct cursor entry = cursor_part(&entries, entry_size);
        uint16_t section = (uint16_t)cursor_u32(&entry);
        linked_address start = pdb_layout_place(&file->layout, section, cursor_u32(&entry));
        uint32_t size = cursor_u32(&entry);
        cursor_u32(&entry);
        uint32_t unit = (uint32_t)cursor_integer(&entry, 2);
        if (start && size && unit < file->units.count)
            vector_push(&file->contributions, {{start, start + size}, unit});
    }
    vector_sort(&file->contributions, compare_contributions);
}

struct error *pdb_file_create(int fd, const struct pe_identity *identity, struct pdb_file **ret)
{
    CLEANUP(pdb_file_destroyp) struct pdb_file *file = allocate(1, sizeof(*file));
    file->fd = fd;
    TRY(pdb_container_init(&file->container, fd));
    AUTO_VECTOR struct buffer info_stream = {0}, index_stream = {0};
    struct cursor info = cursor_from(pdb_file_read(file, PDB_STREAM_INFO, &info_stream), 8);
    uint32_t latest_age = cursor_u32(&info);
    struct bytes guid = cursor_bytes(&info, GUID_SIZE);
    struct index_parts index;
    if (info.overrun ||
        !split_index(file, pdb_file_read(file, PDB_STREAM_INDEX, &index_stream), &index))
        return pdb_damaged();

    // Tools that add to a PDB raise the age in its first stream. The index keeps the linker's.
    file->id = pdb_id_of(guid.data, index.age ?: latest_age);
    if (identity->build_id.size && !bytes_equal(pdb_id_bytes(&file->id), identity->build_id))
        return error_failure("is from another build: its GUID and age are %s, and not %s",
                             pdb_store_key(pdb_id_bytes(&file->id)).text,
                             pdb_store_key(identity->build_id).text);
    file->strings_stream = find_named_stream(info, "/names");
    TRY(read_layout(file, &index, identity->image_size));
    read_units(file, index.units);
    read_contributions(file, index.contributions);
    if (file->is_damaged)
        return pdb_damaged();
    *ret = take_pointer(file);
    return NULL;
}

void pdb_file_destroy(struct pdb_file *file)
{
    pdb_container_deinit(&file->container);
    pdb_layout_deinit(&file->layout);
    vector_deinit(&file->units);
    vector_deinit(&file->contributions);
    cleanup_descriptor(&file->fd);
    free(file);
}

const struct pdb_contribution *pdb_file_contribution(const struct pdb_file *file,
                                                     linked_address address)
{
    size_t after = vector_upper_bound(&file->contributions, range.start, address);
    const struct pdb_contribution *found = after ? &file->contributions.items[after - 1] : NULL;
    return found && address < found->range.end ? found : NULL;
}
