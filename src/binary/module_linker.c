#include "binary/module_linker.h"

#include "base/numbers.h"
#include "base/text.h"
#include "binary/architecture.h"
#include "binary/compressed_section.h"

// Far from the text, and within reach of a 32-bit displacement.
#define OTHER_SECTIONS_BASE 0x50000000
#define IMPORT_SIZE 16

struct section {
    Elf64_Shdr header;
    struct buffer contents;
    bool is_text;
};

struct linker {
    const struct elf_file *object;
    const struct architecture *architecture;
    VECTOR(struct section) sections;
    struct section *symbols;
};

static void linker_deinit(struct linker *linker)
{
    vector_for_each (section, &linker->sections)
        vector_deinit(&section->contents);
    vector_deinit(&linker->sections);
}

static bool read_sections(struct linker *linker)
{
    vector_slot(&linker->sections, 0);
    for (Elf_Scn *next = NULL; (next = elf_nextscn(linker->object->elf, next));) {
        struct section *section = vector_slot(&linker->sections, linker->sections.count);
        Elf64_Shdr *header = &section->header;
        if (!gelf_getshdr(next, header))
            return false;
        struct bytes stored =
            header->sh_type == SHT_NOBITS ? (struct bytes){0} : elf_section_bytes(next);
        if (!(header->sh_flags & SHF_COMPRESSED))
            buffer_append(&section->contents, stored.data, stored.size);
        else if (!section_inflate(ELFCLASS64, stored, &section->contents))
            return false;
        header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        section->is_text =
            header->sh_flags & SHF_ALLOC && header->sh_flags & SHF_EXECINSTR &&
            !text_starts_with(elf_file_section_name(linker->object, header), ".init");
    }
    return linker->sections.count < SHN_LORESERVE - 1;
}

static void place_sections(struct linker *linker)
{
    file_address text_end = MODULE_TEXT_BASE, others_end = OTHER_SECTIONS_BASE;
    vector_for_each (section, &linker->sections) {
        Elf64_Shdr *header = &section->header;
        if (!(header->sh_flags & SHF_ALLOC))
            continue;
        file_address *end = section->is_text ? &text_end : &others_end;
        header->sh_addr = *end + -*end % (header->sh_addralign ?: 1);
        *end = header->sh_addr + header->sh_size;
    }
    // Imports take the last eighth of what a call can reach.
    uint64_t reach = linker->architecture->call_reach;
    vector_push(&linker->sections, {.header = {.sh_type = SHT_NOBITS,
                                               .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                               .sh_addr = reach - reach / 8,
                                               .sh_size = reach / 8}});
}

static size_t symbol_count(const struct linker *linker)
{
    return linker->symbols ? linker->symbols->contents.count / sizeof(Elf64_Sym) : 0;
}

static Elf64_Sym *symbol_at(const struct linker *linker, size_t index)
{
    return (Elf64_Sym *)linker->symbols->contents.items + index;
}

static void place_symbols(struct linker *linker)
{
    vector_for_each (section, &linker->sections)
        if (section->header.sh_type == SHT_SYMTAB)
            linker->symbols = section;
    for (size_t i = 1; i < symbol_count(linker); i++) {
        Elf64_Sym *symbol = symbol_at(linker, i);
        if (symbol->st_shndx == SHN_UNDEF) {
            symbol->st_shndx = (Elf64_Section)(linker->sections.count - 1);
            symbol->st_value = i * IMPORT_SIZE;
            symbol->st_size = IMPORT_SIZE;
        }
        if (symbol->st_shndx < linker->sections.count)
            symbol->st_value += linker->sections.items[symbol->st_shndx].header.sh_addr;
    }
}

static void relocate(struct linker *linker, const struct section *relocations)
{
    if (relocations->header.sh_type != SHT_RELA ||
        relocations->header.sh_info >= linker->sections.count)
        return;
    struct section *target = &linker->sections.items[relocations->header.sh_info];
    const Elf64_Rela *entries = (const Elf64_Rela *)relocations->contents.items;
    for (size_t i = 0; i < relocations->contents.count / sizeof(*entries); i++) {
        Elf64_Rela entry = entries[i];
        if (ELF64_R_SYM(entry.r_info) >= symbol_count(linker) ||
            entry.r_offset >= target->contents.count)
            continue;
        uint8_t *place = target->contents.items + entry.r_offset;
        size_t room = target->contents.count - entry.r_offset;
        struct cursor old = cursor_over((struct bytes){place, room});
        uint64_t value =
            symbol_at(linker, ELF64_R_SYM(entry.r_info))->st_value + (uint64_t)entry.r_addend;
        size_t size = linker->architecture->relocate(ELF64_R_TYPE(entry.r_info),
                                                     target->header.sh_addr + entry.r_offset,
                                                     cursor_u32(&old), &value);
        if (size <= room)
            memcpy(place, &value, size);
    }
}

static void align_to_word(struct buffer *image)
{
    buffer_append(image, &(uint64_t){0}, -image->count % sizeof(uint64_t));
}

static struct elf_file *write_image(struct linker *linker)
{
    Elf64_Ehdr header = linker->object->header;
    AUTO_VECTOR struct buffer image = {0};
    buffer_append(&image, &header, sizeof(header));
    vector_for_each (section, &linker->sections) {
        align_to_word(&image);
        section->header.sh_offset = image.count;
        if (section->header.sh_type != SHT_NOBITS)
            section->header.sh_size = section->contents.count;
        buffer_append(&image, section->contents.items, section->contents.count);
    }
    align_to_word(&image);
    header.e_type = ET_EXEC;
    header.e_shoff = image.count;
    header.e_shnum = (Elf64_Half)linker->sections.count;
    vector_for_each (section, &linker->sections)
        buffer_append(&image, &section->header, sizeof(section->header));
    memcpy(image.items, &header, sizeof(header));
    return elf_file_from_memory(buffer_bytes(&image));
}

struct elf_file *elf_link_module(const struct elf_file *object)
{
    CLEANUP(linker_deinit)
    struct linker linker = {object, architecture_for_machine(object->header.e_machine)};
    if (!linker.architecture || !linker.architecture->relocate ||
        object->header.e_ident[EI_CLASS] != ELFCLASS64 || !read_sections(&linker))
        return NULL;
    place_sections(&linker);
    place_symbols(&linker);
    vector_for_each (section, &linker.sections)
        relocate(&linker, section);

    struct elf_file *linked = write_image(&linker);
    vector_for_each (section, &linker.sections)
        if (linked && section->is_text)
            vector_push(&linked->segments, {.p_offset = section->header.sh_offset,
                                            .p_vaddr = section->header.sh_addr,
                                            .p_filesz = section->contents.count});
    return linked;
}
