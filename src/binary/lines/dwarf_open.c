// Distributions compress their debug files, and libdw inflates every section on opening one, which
// for libc takes longer than the rest of a short recording. So a compressed file is replaced by an
// image in memory with only the sections that lines need, inflated by a faster library. That also
// admits zstd, which libdw 0.188 does not know. The images of the system's own debug files
// are cached, since nearly every recording needs libc's.
#include "binary/lines/dwarf_open.h"

#include <elfutils/libdwelf.h>

#include "base/numbers.h"
#include "base/text.h"
#include "binary/compressed_section.h"
#include "os/disk_cache.h"

static const char *const needed_sections[] = {
    ".debug_info",     ".debug_abbrev",      ".debug_line",    ".debug_line_str",
    ".debug_str",      ".debug_str_offsets", ".debug_addr",    ".debug_ranges",
    ".debug_rnglists", ".gnu_debugaltlink",  ".debug_aranges",
};

static bool append_section(struct buffer *image, Elf_Scn *section, const GElf_Shdr *header)
{
    struct bytes stored = elf_section_bytes(section);
    if (header->sh_flags & SHF_COMPRESSED)
        return section_inflate(stored, image);
    buffer_append(image, stored.data, stored.size);
    return true;
}

// Empty if a section is damaged.
static struct bytes build_image(const struct elf_file *file)
{
    struct {
        Elf64_Ehdr file;
        Elf64_Shdr sections[2 + ARRAY_COUNT(needed_sections)];
    } headers = {.file = file->header};
    struct buffer image = {0};
    AUTO_VECTOR struct buffer names = {0};
    buffer_append(&image, &headers, sizeof(headers));
    buffer_append_string(&names, "");

    Elf64_Half count = 2;
    for (size_t i = 0; i < ARRAY_COUNT(needed_sections); i++) {
        GElf_Shdr header;
        Elf_Scn *section = elf_file_section(file, needed_sections[i], &header);
        size_t offset = image.count;
        if (!section)
            continue;
        if (!append_section(&image, section, &header)) {
            vector_deinit(&image);
            return (struct bytes){0};
        }
        headers.sections[count++] = (Elf64_Shdr){.sh_name = (Elf64_Word)names.count,
                                                 .sh_type = SHT_PROGBITS,
                                                 .sh_offset = offset,
                                                 .sh_size = image.count - offset};
        buffer_append_string(&names, needed_sections[i]);
    }
    headers.sections[1] =
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = image.count, .sh_size = names.count};
    buffer_append(&image, names.items, names.count);

    headers.file.e_phoff = headers.file.e_phnum = 0;
    headers.file.e_shoff = sizeof(headers.file);
    headers.file.e_shnum = count;
    headers.file.e_shstrndx = 1;
    memcpy(image.items, &headers, sizeof(headers));
    return buffer_bytes(&image);
}

// It lasts as long as the process.
static struct bytes find_image(const struct elf_file *file)
{
    if (!file->path || !text_starts_with(file->path, SYSTEM_DEBUG_DIRECTORY "/") ||
        !file->build_id.size)
        return build_image(file);
    AUTO_FREE char *name =
        text_format("lines-%s", format_hex(file->build_id.data, file->build_id.size).text);
    AUTO_VECTOR struct buffer key = {0};
    disk_cache_key_add_file(&key, &file->opened_as);
    struct disk_cache_entry entry;
    if (disk_cache_find(name, buffer_bytes(&key), &entry))
        return entry.contents;
    struct bytes image = build_image(file);
    if (image.size && !elf_file_changed(file))
        disk_cache_store(name, buffer_bytes(&key), image);
    return image;
}

static Dwarf *open_one(const struct elf_file *file)
{
    GElf_Shdr header;
    if (file->header.e_ident[EI_CLASS] == ELFCLASS64 &&
        file->header.e_ident[EI_DATA] == ELFDATA2LSB &&
        elf_file_section(file, ".debug_info", &header) && header.sh_flags & SHF_COMPRESSED) {
        struct bytes image = find_image(file);
        Elf *elf = image.size ? elf_memory((char *)image.data, image.size) : NULL;
        return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    }
    return dwarf_begin(file->fd, DWARF_C_READ);
}

Dwarf *dwarf_open(const struct elf_file *file, struct symbol_search *search)
{
    Dwarf *dwarf = open_one(file);
    const char *name;
    const void *id;
    // dwz moves what a package's files have in common into one more. libdw finds that in the
    // system's directories by itself, but not in those that the user named.
    ssize_t id_size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) : 0;
    if (id_size > 0) {
        struct bytes build_id = {id, (size_t)id_size};
        struct elf_file *shared = symbol_search_by_build_id(search, build_id, WANT_DEBUG_INFO)
                                      ?: symbol_search_download(search, build_id, WANT_DEBUG_INFO);
        if (shared)
            dwarf_setalt(dwarf, open_one(shared));
    }
    return dwarf;
}
