// Turns a PDB's addresses into an image's.
//
// A PDB gives a place as a section and an offset, which make a linked address. That is the image's
// own address, unless an optimiser has rearranged the image since. The PDB's OMAP table then says
// where each piece of the image was linked, and one function may lie in many pieces.
#pragma once

#include "base/bytes.h"
#include "binary/address.h"

// From the image's base, as the linker laid it out. Nothing is at 0.
typedef uint64_t linked_address;

struct linked_range {
    linked_address start, end;
};

struct pdb_section {
    struct linked_range range;
    bool has_code;
};

// An entry applies up to the next. `linked` is 0 for code that the optimiser added.
struct omap_entry {
    uint32_t address, linked;
};

// A zeroed layout is empty.
struct pdb_layout {
    VECTOR(struct pdb_section) sections;
    VECTOR(struct omap_entry) omap;
};

void pdb_layout_deinit(struct pdb_layout *layout);
void pdb_layout_add_headers(struct pdb_layout *layout, struct bytes section_headers);
// Adds sections from their sizes, for a PDB without section headers, such as NGen's. False if
// `image_size` is not 0 and no alignment makes the sizes add up to it.
bool pdb_layout_add_sizes(struct pdb_layout *layout, struct bytes section_map, uint64_t image_size);
void pdb_layout_add_omap(struct pdb_layout *layout, struct bytes omap);

// Sections count from 1. NULL if there is no such section.
const struct pdb_section *pdb_layout_section(const struct pdb_layout *layout, uint64_t number);
// 0 if the place is in no section.
linked_address pdb_layout_place(const struct pdb_layout *layout, uint64_t section, uint64_t offset);
// Reads an offset and then a section, as symbols have them.
linked_address pdb_layout_read_place(const struct pdb_layout *layout, struct cursor *cursor);

// Returns the linked address of `address`, or 0 if the linker did not make that code. The mapping
// is linear up to `*ret_end`.
linked_address pdb_layout_linked(const struct pdb_layout *layout, file_address address,
                                 file_address *ret_end);
// Returns the contiguous piece of the image around `address` that was linked inside `function`.
struct address_range pdb_layout_piece(const struct pdb_layout *layout, file_address address,
                                      struct linked_range function);
