#include "binary/elf_layout.h"

#include "base/numbers.h"
#include "os/file.h"

// The two classes differ in the width of addresses and offsets, and in where a segment's flags are.
static size_t word_size(const struct elf_layout *layout)
{
    return elf_layout_is_32_bit(layout) ? 4 : 8;
}

static bool read_header(int fd, uint64_t position, struct elf_layout *layout)
{
    GElf_Ehdr *header = &layout->header;
    if (!file_read_at(fd, position, header, sizeof(*header)) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return false;
    if (!elf_layout_is_32_bit(layout))
        return header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_phentsize == sizeof(Elf64_Phdr);
    Elf32_Ehdr narrow;
    memcpy(&narrow, header, sizeof(narrow));
    header->e_entry = narrow.e_entry;
    header->e_phoff = narrow.e_phoff;
    header->e_shoff = narrow.e_shoff;
    memcpy(&header->e_flags, &narrow.e_flags, sizeof(narrow) - offsetof(Elf32_Ehdr, e_flags));
    return header->e_phentsize == sizeof(Elf32_Phdr);
}

static GElf_Phdr parse_segment(struct cursor *table, size_t word)
{
    GElf_Phdr segment = {.p_type = cursor_u32(table)};
    if (word == 8)
        segment.p_flags = cursor_u32(table);
    segment.p_offset = cursor_integer(table, word);
    segment.p_vaddr = cursor_integer(table, word);
    segment.p_paddr = cursor_integer(table, word);
    segment.p_filesz = cursor_integer(table, word);
    segment.p_memsz = cursor_integer(table, word);
    if (word == 4)
        segment.p_flags = cursor_u32(table);
    segment.p_align = cursor_integer(table, word);
    return segment;
}

bool elf_layout_read(int fd, uint64_t position, struct elf_layout *ret)
{
    const GElf_Ehdr *header = &ret->header;
    if (!read_header(fd, position, ret) || header->e_phnum > MAX_LAYOUT_SEGMENTS ||
        (header->e_type != ET_DYN && header->e_type != ET_EXEC))
        return false;
    uint8_t stored[sizeof(ret->segments)];
    struct cursor table = {stored, (size_t)header->e_phnum * header->e_phentsize};
    if (!file_read_at(fd, position + header->e_phoff, stored, table.left))
        return false;
    for (size_t i = 0; i < header->e_phnum; i++)
        ret->segments[i] = parse_segment(&table, word_size(ret));
    return true;
}

static uint64_t end_of(uint64_t offset, uint64_t size)
{
    return offset + minimum(size, UINT64_MAX - offset);
}

uint64_t elf_layout_file_size(const struct elf_layout *layout, int fd, uint64_t position)
{
    const GElf_Ehdr *header = &layout->header;
    uint64_t size = 0;
    layout_for_each_segment (segment, layout)
        size = maximum(size, end_of(segment->p_offset, segment->p_filesz));

    size_t word = word_size(layout);
    size_t entry_size = word == 4 ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr);
    AUTO_VECTOR struct buffer table = {0};
    size_t table_size = header->e_shnum * entry_size;
    if (!file_read_at(fd, position + header->e_shoff, buffer_room(&table, table_size), table_size))
        return size;
    for (size_t at = 0; at < table_size; at += entry_size) {
        struct cursor entry = {table.items + at, entry_size};
        bool has_contents = cursor_u64(&entry) >> 32 != SHT_NOBITS;
        cursor_bytes(&entry, 2 * word);
        uint64_t offset = cursor_integer(&entry, word);
        if (has_contents)
            size = maximum(size, end_of(offset, cursor_integer(&entry, word)));
    }
    return maximum(size, end_of(header->e_shoff, table_size));
}
