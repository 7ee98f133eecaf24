#include "binary/pe/file.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "os/file.h"

#define HEADER_POINTER_OFFSET 0x3c
#define PE_SIGNATURE 0x4550
#define MAGIC_32_BIT 0x10b
#define MAGIC_64_BIT 0x20b
#define MAX_HEADERS_SIZE (64 * KIB)
#define DEBUG_ENTRY_SIZE 28
#define MAX_DEBUG_ENTRIES 64
#define DEBUG_CODEVIEW 2
#define CODEVIEW_SIGNATURE 0x53445352 // RSDS
#define MAX_CODEVIEW_SIZE (4 * KIB)

enum directory {
    DIRECTORY_EXPORTS = 0,
    DIRECTORY_FUNCTIONS = 3,
    DIRECTORY_DEBUG = 6,
};

bool is_pe(struct bytes start)
{
    return start.size >= 2 && memcmp(start.data, "MZ", 2) == 0;
}

static struct cursor read_part(const struct pe_file *file, uint64_t offset, size_t size,
                               struct buffer *ret)
{
    ret->count = 0;
    ret->count = file_read_part(file->fd, offset, buffer_room(ret, size), size);
    return cursor_over(buffer_bytes(ret));
}

static struct address_range find_directory(struct cursor directories, enum directory which)
{
    bool is_listed = which < cursor_u32(&directories);
    cursor_bytes(&directories, which * sizeof(uint64_t));
    file_address start = cursor_u32(&directories);
    return (struct address_range){start, start + (is_listed ? cursor_u32(&directories) : 0)};
}

// An image that NGen made names its own PDB first, and then that of its source.
static void read_pdb_name(struct pe_file *file, struct address_range directory)
{
    AUTO_VECTOR struct buffer list = {0}, bytes = {0};
    directory.end = minimum(directory.end, directory.start + MAX_DEBUG_ENTRIES * DEBUG_ENTRY_SIZE);
    struct cursor entries = cursor_over(pe_file_read(file, directory, &list));
    while (entries.left >= DEBUG_ENTRY_SIZE && !file->pdb_name) {
        cursor_bytes(&entries, 12);
        uint32_t type = cursor_u32(&entries), size = cursor_u32(&entries);
        cursor_u32(&entries);
        uint32_t offset = cursor_u32(&entries);
        if (type != DEBUG_CODEVIEW)
            continue;
        struct cursor record = read_part(file, offset, minimum(size, MAX_CODEVIEW_SIZE), &bytes);
        uint32_t signature = cursor_u32(&record);
        struct bytes guid = cursor_bytes(&record, GUID_SIZE);
        uint32_t age = cursor_u32(&record);
        const char *path = cursor_string(&record);
        if (signature == CODEVIEW_SIGNATURE && !record.overrun) {
            file->pdb_id = pdb_id_of(guid.data, age);
            file->pdb_name = text_copy(windows_base_name(path));
        }
    }
}

static bool read_headers(struct pe_file *file)
{
    AUTO_VECTOR struct buffer bytes = {0};
    struct cursor stub = read_part(file, 0, HEADER_POINTER_OFFSET + sizeof(uint32_t), &bytes);
    if (!is_pe(cursor_bytes(&stub, HEADER_POINTER_OFFSET)))
        return false;
    struct cursor headers = read_part(file, cursor_u32(&stub), MAX_HEADERS_SIZE, &bytes);
    uint32_t signature = cursor_u32(&headers);
    file->elf_machine = elf_machine_of_pe((unsigned)cursor_integer(&headers, 2));
    uint64_t section_count = cursor_integer(&headers, 2);
    file->link_stamp = cursor_u32(&headers);
    cursor_bytes(&headers, 8); // COFF symbols.
    uint16_t optional_size = (uint16_t)cursor_u32(&headers);

    struct cursor optional = cursor_over(cursor_bytes(&headers, optional_size));
    uint64_t magic = cursor_integer(&optional, 2);
    cursor_bytes(&optional, 14);
    file->entry = cursor_u32(&optional);
    cursor_bytes(&optional, 36);
    file->image_size = cursor_u32(&optional);
    cursor_bytes(&optional, magic == MAGIC_64_BIT ? 48 : 32);

    for (struct pe_section section;
         file->sections.count < section_count && pe_section_read(&headers, &section);)
        vector_push(&file->sections, section);
    if (signature != PE_SIGNATURE || (magic != MAGIC_32_BIT && magic != MAGIC_64_BIT) ||
        headers.overrun || optional.overrun)
        return false;
    file->exports = find_directory(optional, DIRECTORY_EXPORTS);
    file->function_table = find_directory(optional, DIRECTORY_FUNCTIONS);
    read_pdb_name(file, find_directory(optional, DIRECTORY_DEBUG));
    return true;
}

// A trace may lack the stamp, as the kernel's event often does. The PDB's GUID then stands in.
static struct error *check_identity(const struct pe_file *file, const struct pe_identity *identity)
{
    bool has_both_ids = file->pdb_name && identity->build_id.size;
    if (has_both_ids && !bytes_equal(pdb_id_bytes(&file->pdb_id), identity->build_id))
        return error_failure("is from another build: its PDB's GUID and age are %s, and not %s",
                             pdb_store_key(pdb_id_bytes(&file->pdb_id)).text,
                             pdb_store_key(identity->build_id).text);
    if (!identity->link_stamp && !has_both_ids)
        return error_failure("cannot be checked, as the trace has no link stamp for it");
    if (file->image_size != identity->image_size ||
        (identity->link_stamp && file->link_stamp != identity->link_stamp))
        return error_failure("is from another build: its link stamp and size are %08" PRIX32
                             " and %#" PRIx32 ", and not %08" PRIX64 " and %#" PRIx64,
                             file->link_stamp, file->image_size, identity->link_stamp,
                             identity->image_size);
    return NULL;
}

struct error *pe_file_create(int fd, const struct pe_identity *identity, struct pe_file **ret)
{
    CLEANUP(pe_file_destroyp) struct pe_file *file = allocate(1, sizeof(*file));
    file->fd = fd;
    if (fstat(fd, &file->status) < 0 || !read_headers(file))
        return error_failure("is not a Windows image, or is corrupt");
    if (identity)
        TRY(check_identity(file, identity));
    *ret = take_pointer(file);
    return NULL;
}

void pe_file_destroy(struct pe_file *file)
{
    cleanup_descriptor(&file->fd);
    free(file->pdb_name);
    vector_deinit(&file->sections);
    vector_deinit(&file->functions);
    free(file);
}

const struct pe_section *pe_file_section(const struct pe_file *file, file_address address)
{
    vector_for_each (section, &file->sections)
        if (address >= section->range.start && address < section->range.end)
            return section;
    return NULL;
}

struct bytes pe_file_read(const struct pe_file *file, struct address_range range,
                          struct buffer *ret)
{
    ret->count = 0;
    const struct pe_section *section = pe_file_section(file, range.start);
    if (!section)
        return buffer_bytes(ret);
    file_address end = minimum(section->range.end, section->range.start + section->stored_size);
    end = minimum(end, range.end);
    uint64_t offset = section->file_offset + (range.start - section->range.start);
    uint64_t file_size = (uint64_t)file->status.st_size;
    if (range.start < end && offset < file_size)
        read_part(file, offset, minimum(end - range.start, file_size - offset), ret);
    return buffer_bytes(ret);
}
