#include "binary/lines/dwarf_sections.h"

#include <sys/mman.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "binary/compressed_section.h"
#include "binary/symbol_search.h"
#include "os/disk_cache.h"
#include "os/file.h"

#define MIN_MAPPED_SIZE (64 * KIB)
#define CACHE_LAYOUT "sizes, then sections"

static const char *const names[DEBUG_SECTION_COUNT] = {
    [DEBUG_INFO] = ".debug_info",
    [DEBUG_TYPES] = ".debug_types",
    [DEBUG_ABBREV] = ".debug_abbrev",
    [DEBUG_LINE] = ".debug_line",
    [DEBUG_LINE_STR] = ".debug_line_str",
    [DEBUG_STR] = ".debug_str",
    [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
    [DEBUG_ADDR] = ".debug_addr",
    [DEBUG_RANGES] = ".debug_ranges",
    [DEBUG_RNGLISTS] = ".debug_rnglists",
    [DEBUG_ARANGES] = ".debug_aranges",
};

// Little of a large section is ever looked at, so it is mapped. SIGBUS would end only this process.
static struct bytes read_stored(const struct elf_file *file, const GElf_Shdr *header)
{
    uint64_t file_size = (uint64_t)file->opened_as.st_size, size = header->sh_size;
    if (header->sh_offset > file_size || size > file_size - header->sh_offset)
        return (struct bytes){0};
    if (size < MIN_MAPPED_SIZE) {
        AUTO_FREE uint8_t *data = allocate(size + 1, 1);
        return file_read_at(file->fd, header->sh_offset, data, size)
                   ? (struct bytes){take_pointer(data), size}
                   : (struct bytes){0};
    }
    uint64_t lead = header->sh_offset % (uint64_t)getpagesize();
    uint8_t *pages = mmap(NULL, lead + size, PROT_READ, MAP_PRIVATE, file->fd,
                          (off_t)(header->sh_offset - lead));
    return pages == MAP_FAILED ? (struct bytes){0} : (struct bytes){pages + lead, size};
}

bool dwarf_section_next(const struct elf_file *file, const char *name, Elf_Scn **section,
                        struct bytes *ret)
{
    *ret = (struct bytes){0};
    while ((*section = elf_nextscn(file->elf, *section))) {
        GElf_Shdr header;
        if (!gelf_getshdr(*section, &header) || header.sh_type == SHT_NOBITS || !header.sh_size)
            continue;
        const char *own_name = elf_file_section_name(file, &header);
        bool is_zdebug = text_starts_with(own_name, ".z") && text_equal(own_name + 2, name + 1);
        if (!is_zdebug && !text_equal(own_name, name))
            continue;
        *ret = read_stored(file, &header);
        struct buffer inflated = {0};
        if (is_zdebug || header.sh_flags & SHF_COMPRESSED) {
            section_inflate(is_zdebug ? ELFCLASSNONE : file->header.e_ident[EI_CLASS], *ret,
                            &inflated);
            *ret = buffer_bytes(&inflated);
        }
        return true;
    }
    return false;
}

struct bytes dwarf_section_read(const struct elf_file *file, const char *name)
{
    struct bytes contents;
    dwarf_section_next(file, name, &(Elf_Scn *){NULL}, &contents);
    return contents;
}

bool dwarf_sections_read(const struct elf_file *file, const char *suffix,
                         struct dwarf_sections *ret)
{
    *ret = (struct dwarf_sections){0};
    if (!succeeds(check_compressed_sections(file)))
        return false;
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
        AUTO_FREE char *name = text_format("%s%s", names[i], suffix);
        if (dwarf_section_next(file, name, &(Elf_Scn *){NULL}, &ret->of[i]) && !ret->of[i].size)
            return false;
    }
    return true;
}

static bool unpack_cached(struct bytes entry, struct dwarf_sections *ret)
{
    struct cursor cursor = cursor_over(entry);
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        ret->of[i] = cursor_bytes(&cursor, cursor_varint(&cursor));
    return !cursor.overrun;
}

// Inflating libc's DWARF takes longer than the rest of a short recording, and nearly every
// recording needs it.
bool dwarf_sections_read_cached(const struct elf_file *file, struct dwarf_sections *ret)
{
    GElf_Shdr header;
    if (!file->path || !text_starts_with(file->path, SYSTEM_DEBUG_DIRECTORY "/") ||
        !file->build_id.size || !elf_file_section(file, names[DEBUG_INFO], &header) ||
        !(header.sh_flags & SHF_COMPRESSED))
        return dwarf_sections_read(file, "", ret);
    AUTO_FREE char *name =
        text_format("lines-%s", format_hex(file->build_id.data, file->build_id.size).text);
    AUTO_VECTOR struct buffer key = {0}, packed = {0};
    buffer_append_text(&key, CACHE_LAYOUT);
    disk_cache_key_add_file(&key, &file->opened_as);
    struct disk_cache_entry entry;
    if (disk_cache_find(name, buffer_bytes(&key), &entry) && unpack_cached(entry.contents, ret))
        return true;
    if (!dwarf_sections_read(file, "", ret))
        return false;
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
        buffer_append_varint(&packed, ret->of[i].size);
        buffer_append(&packed, ret->of[i].data, ret->of[i].size);
    }
    if (!elf_file_changed(file))
        disk_cache_store(name, buffer_bytes(&key), buffer_bytes(&packed));
    return true;
}

// An ELF file with an empty section of each name.
struct outline {
    Elf64_Ehdr file;
    // The first two are the null section and the section of names.
    Elf64_Shdr sections[2 + DEBUG_SECTION_COUNT];
    char names[1 + DEBUG_SECTION_COUNT][24];
};

static Elf *create_outline(void)
{
    struct outline *outline = allocate(1, sizeof(*outline));
    outline->file = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct outline, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = ARRAY_COUNT(outline->sections),
        .e_shstrndx = 1,
    };
    outline->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                        .sh_offset = offsetof(struct outline, names),
                                        .sh_size = sizeof(outline->names)};
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
        memcpy(outline->names[1 + i], names[i], strlen(names[i]));
        outline->sections[2 + i] = (Elf64_Shdr){
            .sh_name = (Elf64_Word)((1 + i) * sizeof(outline->names[0])), .sh_type = SHT_PROGBITS};
    }
    return elf_memory((char *)outline, sizeof(*outline));
}

Dwarf *dwarf_from_sections(const struct dwarf_sections *sections)
{
    Elf *elf = create_outline();
    for (size_t i = 0; elf && i < DEBUG_SECTION_COUNT; i++) {
        Elf_Data *data = elf_getdata(elf_getscn(elf, 2 + i), NULL);
        if (!data)
            return NULL;
        // libdw refuses a file without units or lines, but a supplementary one may be all strings.
        struct bytes contents =
            i == DEBUG_LINE && !sections->of[i].size ? text_bytes("none") : sections->of[i];
        data->d_buf = (void *)contents.data;
        data->d_size = contents.size;
    }
    return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}
