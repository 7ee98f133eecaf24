// Reads what a DIE says, whichever file it or the DIEs that it refers to are in.
#pragma once

#include "binary/lines/dwarf_open.h"

#define MAX_TREE_DEPTH 512

// The state that libdw's caller must keep from one range to the next. Start with it zeroed.
struct range_position {
    ptrdiff_t offset;
    Dwarf_Addr base;
};

// Steps through the ranges of a DIE, without those of code that the linker discarded.
bool die_next_range(struct dwarf_unit *unit, Dwarf_Die *die, struct range_position *position,
                    struct address_range *ret);

// Steps through the children of `parent`, from a zeroed `*child`. Damage is recorded as the unit's
// fault.
bool die_next_child(struct dwarf_unit *unit, Dwarf_Die *parent, Dwarf_Die *child);
// Whether a DIE with this tag is no function, but may have functions or calls in it.
bool tag_is_scope(int tag);

// The DIE that an attribute refers to.
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *ret);
// Returns an attribute of the DIE, or of its abstract origin or specification; or NULL.
Dwarf_Attribute *die_inherited(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *ret);
// Returns the mangled name if DWARF has one, since that includes the scope. NULL if the function
// has no name.
const char *die_function_name(Dwarf_Die *die);
// The path that an attribute such as DW_AT_call_file gives, or NULL.
const char *die_file(struct dwarf_unit *unit, Dwarf_Attribute *attribute);
// Returns 0 if `attribute` is NULL.
uint64_t die_number(Dwarf_Attribute *attribute);
