#include "binary/elf_file.h"

#include <elfutils/libdwelf.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "binary/embedded_elf.h"
#include "os/file.h"

#define MAX_CODE_READ (16 * MIB)
#define MAX_NOTE_SEGMENT 64
#define MAX_NOTES_SIZE (4 * KIB)
#define GO_BUILD_ID_NOTE 4
#define GO_HASH_SIZE 20

__attribute__((constructor)) static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static struct bytes go_build_id_among(Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t name, text;
    for (size_t next = 0; notes && (next = gelf_getnote(notes, next, &note, &name, &text));) {
        const uint8_t *data = notes->d_buf;
        if (note.n_type == GO_BUILD_ID_NOTE && note.n_namesz == 4 &&
            memcmp(data + name, "Go\0", 4) == 0 && note.n_descsz == 4 * (GO_HASH_SIZE + 1) - 1 &&
            data[text + note.n_descsz - GO_HASH_SIZE - 1] == '/')
            return (struct bytes){data + text + note.n_descsz - GO_HASH_SIZE, GO_HASH_SIZE};
    }
    return (struct bytes){0};
}

// Before Go 1.24, Go's linker wrote only a build ID of its own: four hashes as text, of which the
// last is that of the file. Any other form was set by hand, and may be the same in every build.
static struct bytes go_build_id(const struct elf_file *file)
{
    Elf_Scn *section = elf_file_section(file, ".note.go.buildid", NULL);
    struct bytes id = go_build_id_among(section ? elf_getdata(section, NULL) : NULL);
    GElf_Phdr segment;
    for (int i = 0; !id.size && i < MAX_NOTE_SEGMENT && gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_NOTE && segment.p_filesz <= MAX_NOTES_SIZE)
            id = go_build_id_among(elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset,
                                                        segment.p_filesz, ELF_T_NHDR));
    return id;
}

struct elf_file *elf_file_create(int fd)
{
    if (fd < 0)
        return NULL;
    CLEANUP(elf_file_destroyp) struct elf_file *file = allocate(1, sizeof(*file));
    file->fd = fd;
    if (fstat(fd, &file->opened_as) < 0)
        return NULL;
    file->elf = elf_begin(fd, ELF_C_READ, NULL);
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return NULL;

    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            vector_push(&file->segments, segment);

    const void *build_id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &build_id);
    if (size > 0 && size <= MAX_BUILD_ID_SIZE)
        file->build_id = (struct bytes){build_id, (size_t)size};
    else
        file->build_id = go_build_id(file);
    return take_pointer(file);
}

struct elf_file *elf_file_open(int directory_fd, const char *path)
{
    struct elf_file *file = elf_file_create(file_open_regular(directory_fd, path, 0));
    if (!file)
        file = embedded_elf_open(directory_fd, path);
    if (file)
        file->path = text_copy(path);
    return file;
}

struct elf_file *elf_file_from_memory(struct bytes image)
{
    return elf_file_create(file_from_memory("elf", image));
}

void elf_file_destroy(struct elf_file *file)
{
    elf_end(file->elf);
    close(file->fd);
    vector_deinit(&file->segments);
    free(file->path);
    free(file);
}

bool elf_file_has_build_id(const struct elf_file *file, struct bytes build_id)
{
    return build_id.size && bytes_equal(file->build_id, build_id);
}

bool elf_file_is_program(const struct elf_file *file)
{
    Elf_Scn *section = elf_file_section(file, ".dynamic", NULL);
    Elf_Data *entries = section ? elf_getdata(section, NULL) : NULL;
    GElf_Dyn entry;
    for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++)
        if (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE)
            return true;
    return file->header.e_type == ET_EXEC;
}

bool elf_file_changed(const struct elf_file *file)
{
    struct stat now;
    return fstat(file->fd, &now) < 0 || now.st_size != file->opened_as.st_size ||
           memcmp(&now.st_mtim, &file->opened_as.st_mtim, sizeof(now.st_mtim)) != 0;
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) < 0)
        return "";
    return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *ret)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            text_equal(elf_file_section_name(file, &header), name)) {
            if (ret)
                *ret = header;
            return section;
        }
    }
    return NULL;
}

struct bytes elf_section_bytes(Elf_Scn *section)
{
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : (struct bytes){0};
}

uint64_t elf_file_offset_bias(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    // lld packs several segments into one page of the file, so the offset alone is ambiguous.
    uint64_t bias = 0, best_score = 0;
    vector_for_each (segment, &file->segments) {
        uint64_t start = maximum(offset, segment->p_offset);
        uint64_t end = minimum(offset + size, segment->p_offset + segment->p_filesz);
        if (start >= end)
            continue;
        uint64_t score = (end - start) | (uint64_t)(segment->p_flags & PF_X) << 62;
        if (score > best_score) {
            best_score = score;
            bias = segment->p_vaddr - segment->p_offset;
        }
    }
    return bias;
}

bool elf_file_read_code(const struct elf_file *file, file_address within,
                        struct address_range *range, struct buffer *code)
{
    vector_for_each (segment, &file->segments) {
        if (within - segment->p_vaddr >= segment->p_filesz)
            continue;
        range->start = maximum(range->start, segment->p_vaddr);
        range->end = minimum(range->end, segment->p_vaddr + segment->p_filesz);
        if (range->start >= range->end || range->end - range->start > MAX_CODE_READ)
            return false;
        vector_reserve(code, range->end - range->start);
        code->count = range->end - range->start;
        return file_read_at(file->fd, segment->p_offset + (range->start - segment->p_vaddr),
                            code->items, code->count);
    }
    return false;
}
