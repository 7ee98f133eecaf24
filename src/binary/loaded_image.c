#include "binary/loaded_image.h"

#include <dwarf.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "os/file.h"

#define MAX_IMAGE_SIZE (512 * MIB)
#define MAX_NOTES_SIZE (4 * KIB)

static uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static void read_build_id(struct loaded_image *image, const GElf_Phdr *segment)
{
    uint8_t stored[MAX_NOTES_SIZE];
    size_t size = file_read_part(image->memory_fd, image->bias + segment->p_vaddr, stored,
                                 minimum(segment->p_filesz, sizeof(stored)));
    uint64_t unit = segment->p_align == 8 ? 8 : 4;
    for (struct cursor notes = {stored, size}; notes.left;) {
        uint64_t name_size = cursor_u32(&notes), contents_size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        struct bytes name = cursor_bytes(&notes, name_size);
        cursor_bytes(&notes, -(size - notes.left) % unit);
        struct bytes contents = cursor_bytes(&notes, contents_size);
        if (type == NT_GNU_BUILD_ID && contents.size && contents.size <= sizeof(image->build_id) &&
            bytes_equal(name, (struct bytes){(const uint8_t *)"GNU", sizeof("GNU")})) {
            memcpy(image->build_id, contents.data, contents.size);
            image->build_id_size = contents.size;
        }
        cursor_bytes(&notes, -(size - notes.left) % unit);
    }
}

bool loaded_image_read(int memory_fd, process_address address, struct loaded_image *ret)
{
    *ret = (struct loaded_image){memory_fd};
    if (!elf_layout_read(memory_fd, address, &ret->layout))
        return false;
    const GElf_Phdr *first = NULL;
    layout_for_each_segment (segment, &ret->layout)
        if (!first && segment->p_type == PT_LOAD)
            first = segment;
    if (!first)
        return false;
    ret->bias = address - (first->p_vaddr - first->p_offset);
    layout_for_each_segment (segment, &ret->layout)
        if (segment->p_type == PT_NOTE)
            read_build_id(ret, segment);
    return true;
}

struct rebuilder {
    const struct loaded_image *image;
    size_t word; // The size of an address.
    struct buffer file, section_names;
    VECTOR(GElf_Shdr) sections;
};

static void rebuilder_deinit(struct rebuilder *rebuilder)
{
    vector_deinit(&rebuilder->file);
    vector_deinit(&rebuilder->section_names);
    vector_deinit(&rebuilder->sections);
}

static bool is_copied(const GElf_Phdr *segment)
{
    return segment->p_type == PT_DYNAMIC || segment_is_code(segment) ||
           (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W));
}

static bool copy_segments(struct rebuilder *rebuilder)
{
    const struct loaded_image *image = rebuilder->image;
    uint64_t size = sizeof(GElf_Ehdr), total = 0;
    layout_for_each_segment (segment, &image->layout) {
        if (!is_copied(segment))
            continue;
        if (segment->p_offset > MAX_IMAGE_SIZE || segment->p_filesz > MAX_IMAGE_SIZE)
            return false;
        size = maximum(size, segment->p_offset + segment->p_filesz);
        total += segment->p_filesz;
        // Checks that the last byte is readable before allocating for a size that may be false.
        uint8_t last;
        if (segment->p_filesz &&
            !file_read_at(image->memory_fd, image->bias + segment->p_vaddr + segment->p_filesz - 1,
                          &last, 1))
            return false;
    }
    // Between the segments lie only padding and a few variables.
    if (maximum(size, total) > MAX_IMAGE_SIZE || size > 2 * total + 16 * MIB)
        return false;
    vector_slot(&rebuilder->file, round_up(size, 8) - 1);
    layout_for_each_segment (segment, &image->layout)
        if (is_copied(segment) &&
            !file_read_at(image->memory_fd, image->bias + segment->p_vaddr,
                          rebuilder->file.items + segment->p_offset, segment->p_filesz))
            return false;
    return true;
}

// Returns the bytes from `address` to the end of its segment. Empty if that was not copied.
static struct cursor copied_at(const struct rebuilder *rebuilder, file_address address)
{
    layout_for_each_segment (segment, &rebuilder->image->layout) {
        uint64_t skipped = address - segment->p_vaddr;
        if (is_copied(segment) && skipped < segment->p_filesz)
            return (struct cursor){rebuilder->file.items + segment->p_offset + skipped,
                                   segment->p_filesz - skipped};
    }
    return (struct cursor){0};
}

static void add_named_section(struct rebuilder *rebuilder, const char *name, GElf_Shdr section)
{
    section.sh_name = (GElf_Word)rebuilder->section_names.count;
    buffer_append_string(&rebuilder->section_names, name);
    vector_push(&rebuilder->sections, section);
}

// The section is cut to what was copied. Returns its index, or 0 if nothing is left.
static size_t add_section(struct rebuilder *rebuilder, const char *name, GElf_Shdr section)
{
    struct cursor contents = copied_at(rebuilder, section.sh_addr);
    section.sh_size = minimum(section.sh_size, (uint64_t)contents.left);
    section.sh_size -= section.sh_entsize ? section.sh_size % section.sh_entsize : 0;
    if (!section.sh_size)
        return 0;
    section.sh_offset = (uint64_t)(contents.next - rebuilder->file.items);
    section.sh_flags |= SHF_ALLOC;
    add_named_section(rebuilder, name, section);
    return rebuilder->sections.count - 1;
}

// The index says where the table starts. Nothing says where it ends, and readers need not know.
static void add_unwind_tables(struct rebuilder *rebuilder, GElf_Shdr index)
{
    struct cursor header = copied_at(rebuilder, index.sh_addr);
    if ((cursor_u32(&header) & 0xffff) != (1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8))
        return;
    file_address table = index.sh_addr + 4 + (uint64_t)(int32_t)cursor_u32(&header);
    add_section(rebuilder, ".eh_frame_hdr", index);
    add_section(rebuilder, ".eh_frame",
                (GElf_Shdr){.sh_type = SHT_PROGBITS, .sh_addr = table, .sh_size = UINT64_MAX});
}

static uint64_t dynamic_value(const struct rebuilder *rebuilder, struct cursor entries,
                              uint64_t wanted)
{
    for (uint64_t tag; (tag = cursor_integer(&entries, rebuilder->word));) {
        uint64_t value = cursor_integer(&entries, rebuilder->word);
        if (tag == wanted)
            return value;
    }
    return 0;
}

// glibc adds the bias to these entries in place, and other loaders do not.
static file_address dynamic_address(const struct rebuilder *rebuilder, struct cursor entries,
                                    uint64_t tag)
{
    uint64_t value = dynamic_value(rebuilder, entries, tag), bias = rebuilder->image->bias;
    return value && copied_at(rebuilder, value - bias).left ? value - bias : value;
}

// Only the hash tables give the number of symbols. In GNU's, the last symbol ends the chain that
// starts last.
static uint64_t count_symbols(const struct rebuilder *rebuilder, struct cursor entries)
{
    file_address plain = dynamic_address(rebuilder, entries, DT_HASH);
    file_address gnu = dynamic_address(rebuilder, entries, DT_GNU_HASH);
    struct cursor table = copied_at(rebuilder, plain ?: gnu);
    uint64_t bucket_count = cursor_u32(&table), second = cursor_u32(&table);
    if (plain || !gnu)
        return plain ? second : 0;
    uint64_t first_hashed = second, filter_words = cursor_u32(&table), last = 0;
    cursor_bytes(&table, 4 + filter_words * rebuilder->word);
    for (uint64_t i = 0; i < bucket_count && table.left; i++)
        last = maximum(last, (uint64_t)cursor_u32(&table));
    if (last < first_hashed)
        return first_hashed;
    cursor_bytes(&table, (last - first_hashed) * 4);
    while (table.left && !(cursor_u32(&table) & 1))
        last++;
    return last + 1;
}

static uint16_t code_section_of(const struct rebuilder *rebuilder, file_address address)
{
    vector_for_each (section, &rebuilder->sections)
        if (section->sh_flags & SHF_EXECINSTR && address - section->sh_addr < section->sh_size)
            return (uint16_t)(section - rebuilder->sections.items);
    return SHN_ABS;
}

// A symbol names its section by an index into the table that was lost.
static void renumber_symbols(struct rebuilder *rebuilder, const GElf_Shdr *symbols)
{
    bool is_narrow = rebuilder->word == 4;
    size_t value_at = is_narrow ? offsetof(Elf32_Sym, st_value) : offsetof(Elf64_Sym, st_value);
    size_t index_at = is_narrow ? offsetof(Elf32_Sym, st_shndx) : offsetof(Elf64_Sym, st_shndx);
    for (uint64_t at = 0; at < symbols->sh_size; at += symbols->sh_entsize) {
        uint8_t *symbol = rebuilder->file.items + symbols->sh_offset + at;
        file_address address = 0;
        uint16_t index;
        memcpy(&address, symbol + value_at, rebuilder->word);
        memcpy(&index, symbol + index_at, sizeof(index));
        if (index != SHN_UNDEF && index < SHN_LORESERVE)
            index = code_section_of(rebuilder, address);
        memcpy(symbol + index_at, &index, sizeof(index));
    }
}

static void add_symbols(struct rebuilder *rebuilder, struct cursor entries)
{
    size_t names =
        add_section(rebuilder, ".dynstr",
                    (GElf_Shdr){.sh_type = SHT_STRTAB,
                                .sh_addr = dynamic_address(rebuilder, entries, DT_STRTAB),
                                .sh_size = dynamic_value(rebuilder, entries, DT_STRSZ)});
    size_t entry_size = rebuilder->word == 4 ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym);
    GElf_Shdr symbols = {.sh_type = SHT_DYNSYM,
                         .sh_addr = dynamic_address(rebuilder, entries, DT_SYMTAB),
                         .sh_size = count_symbols(rebuilder, entries) * entry_size,
                         .sh_link = (GElf_Word)names,
                         .sh_entsize = entry_size};
    if (names && symbols.sh_addr && add_section(rebuilder, ".dynsym", symbols))
        renumber_symbols(rebuilder, vector_last(&rebuilder->sections));
}

static void add_sections(struct rebuilder *rebuilder)
{
    add_named_section(rebuilder, "", (GElf_Shdr){0});
    struct cursor dynamic = {0};
    layout_for_each_segment (segment, &rebuilder->image->layout) {
        GElf_Shdr section = {
            .sh_type = SHT_PROGBITS, .sh_addr = segment->p_vaddr, .sh_size = segment->p_filesz};
        if (segment_is_code(segment)) {
            section.sh_flags = SHF_EXECINSTR;
            add_section(rebuilder, ".text", section);
        } else if (segment->p_type == PT_NOTE) {
            section.sh_type = SHT_NOTE;
            section.sh_addralign = segment->p_align;
            add_section(rebuilder, ".note", section);
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            add_unwind_tables(rebuilder, section);
        } else if (segment->p_type == PT_DYNAMIC) {
            section.sh_type = SHT_DYNAMIC;
            add_section(rebuilder, ".dynamic", section);
            dynamic = copied_at(rebuilder, segment->p_vaddr);
        }
    }
    add_symbols(rebuilder, dynamic);
}

static void append_section_header(struct rebuilder *rebuilder, const GElf_Shdr *section)
{
    struct buffer *file = &rebuilder->file;
    const uint32_t kind[] = {section->sh_name, section->sh_type}, links[] = {section->sh_link, 0};
    const uint64_t place[] = {section->sh_flags, section->sh_addr, section->sh_offset,
                              section->sh_size};
    buffer_append(file, kind, sizeof(kind));
    for (size_t i = 0; i < ARRAY_COUNT(place); i++)
        buffer_append(file, &place[i], rebuilder->word);
    buffer_append(file, links, sizeof(links));
    buffer_append(file, &section->sh_addralign, rebuilder->word);
    buffer_append(file, &section->sh_entsize, rebuilder->word);
}

static void append_section_table(struct rebuilder *rebuilder)
{
    struct buffer *file = &rebuilder->file, *names = &rebuilder->section_names;
    add_named_section(rebuilder, ".shstrtab",
                      (GElf_Shdr){.sh_type = SHT_STRTAB, .sh_offset = file->count});
    vector_last(&rebuilder->sections)->sh_size = names->count;
    buffer_append(file, names->items, names->count);
    vector_slot(file, round_up(file->count, 8) - 1);

    uint64_t offset = file->count;
    vector_for_each (section, &rebuilder->sections)
        append_section_header(rebuilder, section);
    uint16_t count = (uint16_t)rebuilder->sections.count;
    const uint16_t fields[] = {(uint16_t)((file->count - offset) / count), count, count - 1};
    bool is_narrow = rebuilder->word == 4;
    memcpy(file->items +
               (is_narrow ? offsetof(Elf32_Ehdr, e_shoff) : offsetof(Elf64_Ehdr, e_shoff)),
           &offset, rebuilder->word);
    memcpy(file->items +
               (is_narrow ? offsetof(Elf32_Ehdr, e_shentsize) : offsetof(Elf64_Ehdr, e_shentsize)),
           fields, sizeof(fields));
}

struct elf_file *loaded_image_rebuild(const struct loaded_image *image)
{
    CLEANUP(rebuilder_deinit)
    struct rebuilder rebuilder = {image, elf_layout_is_32_bit(&image->layout) ? 4 : 8};
    if (!copy_segments(&rebuilder))
        return NULL;
    add_sections(&rebuilder);
    append_section_table(&rebuilder);
    return elf_file_from_memory(buffer_bytes(&rebuilder.file));
}
