// The entries of `.eh_frame`, which stripping leaves in place: one for each function.
#pragma once

#include <elfutils/libdw.h>

#include "binary/elf_file.h"
#include "binary/symbol_table.h"

struct eh_frame {
    const unsigned char *identity;
    Elf_Data *data; // NULL if the file has no such section.
    file_address address;
    // The sorted table in `.eh_frame_hdr`: pairs of offsets from that section, to a function and to
    // its entry. Empty if there is none.
    struct bytes index;
    file_address index_base;
    // Nearly all entries share one of a few CIEs, so the last is kept.
    Dwarf_Off cie_offset;
    Dwarf_CIE cie;
    unsigned encoding;
};

struct eh_frame_entry {
    struct address_range range;
    const Dwarf_CIE *cie; // Valid until the next entry is read.
    struct bytes instructions;
};

// Reads the sections, which live as long as `file`.
void eh_frame_init(struct eh_frame *section, const struct elf_file *file);
// False if the index does not lead to an entry that covers `address`.
bool eh_frame_find(struct eh_frame *section, file_address address, struct eh_frame_entry *ret);
// Reads the next function's entry from `*offset`, which starts at 0. Needs no index.
bool eh_frame_next(struct eh_frame *section, Dwarf_Off *offset, struct eh_frame_entry *ret);
// Adds a symbol without a name for each function.
void eh_frame_add_bounds(struct eh_frame *section, struct symbol_table *table);
