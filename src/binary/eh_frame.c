// libdw splits the section into entries, but only gives out the bounds of a row of CFI, not those
// of a function. A function's bounds are the first two fields of each FDE, in an encoding that its
// CIE names.
#include "binary/eh_frame.h"

#include <dwarf.h>

#define FORMAT_MASK 0x0f
#define RELATIVE_MASK 0x70

// A version, three encodings, a pointer to `.eh_frame` and a count.
#define INDEX_HEADER_SIZE 12

static uint64_t read_encoded(const struct eh_frame *section, struct cursor *cursor,
                             unsigned encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return cursor_integer(cursor, section->identity[EI_CLASS] == ELFCLASS32 ? 4 : 8);
    case DW_EH_PE_uleb128:
        return cursor_varint(cursor);
    case DW_EH_PE_udata2:
        return cursor_integer(cursor, 2);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_integer(cursor, 2);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_u32(cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    default:
        cursor->overrun = true;
        return 0;
    }
}

static unsigned address_encoding(const struct eh_frame *section, const Dwarf_CIE *cie)
{
    struct cursor arguments =
        cursor_over((struct bytes){cie->augmentation_data, cie->augmentation_data_size});
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (!strchr("RLP", *letter))
            continue;
        unsigned encoding = (unsigned)cursor_integer(&arguments, 1);
        if (*letter == 'R')
            return arguments.overrun ? DW_EH_PE_omit : encoding;
        if (*letter == 'P')
            read_encoded(section, &arguments, encoding);
    }
    return DW_EH_PE_absptr;
}

static bool read_cie(struct eh_frame *section, Dwarf_Off offset)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    if (offset == section->cie_offset)
        return true;
    if (dwarf_next_cfi(section->identity, section->data, true, offset, &next, &entry) != 0 ||
        !dwarf_cfi_cie_p(&entry))
        return false;
    section->cie_offset = offset;
    section->cie = entry.cie;
    section->encoding = address_encoding(section, &entry.cie);
    return true;
}

static bool read_fde(struct eh_frame *section, const Dwarf_CFI_Entry *entry,
                     struct eh_frame_entry *ret)
{
    const Dwarf_FDE *fde = &entry->fde;
    if (dwarf_cfi_cie_p(entry) || !read_cie(section, fde->CIE_pointer))
        return false;
    struct cursor fields = cursor_over((struct bytes){fde->start, (size_t)(fde->end - fde->start)});
    file_address start = read_encoded(section, &fields, section->encoding);
    uint64_t size = read_encoded(section, &fields, section->encoding);
    if ((section->encoding & RELATIVE_MASK) == DW_EH_PE_pcrel)
        start += section->address + (uint64_t)(fde->start - (const uint8_t *)section->data->d_buf);
    else if (section->encoding & RELATIVE_MASK)
        return false;
    if (*section->cie.augmentation == 'z')
        cursor_bytes(&fields, cursor_varint(&fields));
    *ret =
        (struct eh_frame_entry){{start, start + size}, &section->cie, {fields.next, fields.left}};
    return !fields.overrun && size && size <= UINT32_MAX;
}

void eh_frame_init(struct eh_frame *section, const struct elf_file *file)
{
    *section = (struct eh_frame){file->header.e_ident, .cie_offset = DW_CIE_ID_64};
    GElf_Shdr header;
    Elf_Scn *found = elf_file_section(file, ".eh_frame", &header);
    if (!elf_section_bytes(found).size)
        return;
    section->data = elf_rawdata(found, NULL);
    section->address = header.sh_addr;

    // This is the one layout that linkers write.
    static const uint8_t layout[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                     DW_EH_PE_datarel | DW_EH_PE_sdata4};
    struct bytes index = elf_section_bytes(elf_file_section(file, ".eh_frame_hdr", &header));
    if (index.size < INDEX_HEADER_SIZE || memcmp(index.data, layout, sizeof(layout)) != 0)
        return;
    struct cursor cursor = cursor_over((struct bytes){index.data + 8, index.size - 8});
    section->index = cursor_bytes(&cursor, cursor_u32(&cursor) * UINT64_C(8));
    section->index_base = header.sh_addr;
}

static file_address index_word(const struct eh_frame *section, size_t position)
{
    int32_t offset;
    memcpy(&offset, section->index.data + position * sizeof(offset), sizeof(offset));
    return section->index_base + (uint64_t)offset;
}

bool eh_frame_find(struct eh_frame *section, file_address address, struct eh_frame_entry *ret)
{
    size_t low = 0, high = section->index.size / 8;
    while (low < high) {
        size_t middle = (low + high) / 2;
        // The index is seldom in the cache, so both of the next steps are fetched meanwhile.
        __builtin_prefetch(section->index.data + (low + middle) / 2 * 8);
        __builtin_prefetch(section->index.data + (middle + high) / 2 * 8);
        if (index_word(section, 2 * middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    Dwarf_CFI_Entry entry;
    Dwarf_Off next, offset = low ? index_word(section, 2 * low - 1) - section->address : 0;
    return low && offset < section->data->d_size &&
           dwarf_next_cfi(section->identity, section->data, true, offset, &next, &entry) == 0 &&
           read_fde(section, &entry, ret) && address >= ret->range.start &&
           address < ret->range.end;
}

bool eh_frame_next(struct eh_frame *section, Dwarf_Off *offset, struct eh_frame_entry *ret)
{
    Dwarf_CFI_Entry entry;
    while (section->data &&
           dwarf_next_cfi(section->identity, section->data, true, *offset, offset, &entry) == 0)
        if (read_fde(section, &entry, ret))
            return true;
    return false;
}

void eh_frame_add_bounds(struct eh_frame *section, struct symbol_table *table)
{
    struct eh_frame_entry function;
    for (Dwarf_Off offset = 0; eh_frame_next(section, &offset, &function);)
        vector_push(
            &table->symbols,
            {function.range.start, .size = (uint32_t)(function.range.end - function.range.start)});
}
