// Reads what a DIE says, whichever file it or the DIEs that it refers to are in.
#pragma once

#include "binary/lines/dwarf_open.h"

#define MAX_TREE_DEPTH 512

// libdw keeps both of these in its caller, from one range to the next. Start with a zeroed one.
struct range_position {
    ptrdiff_t offset;
    Dwarf_Addr base;
};

// Steps through the ranges of a DIE, without those of code that the linker discarded.
bool die_next_range(struct dwarf_unit *unit, Dwarf_Die *die, struct range_position *position,
                    struct address_range *ret);

// Steps through the children of `parent`, from a zeroed `*child`. Damage is blamed on the unit.
bool die_next_child(struct dwarf_unit *unit, Dwarf_Die *parent, Dwarf_Die *child);
// Whether a DIE with this tag is no function, but may have functions or calls in it.
bool tag_is_scope(int tag);

// The DIE that an attribute refers to.
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *ret);
// An attribute of the DIE, or of those that it is an instance or the definition of. May be NULL.
Dwarf_Attribute *die_inherited(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *ret);
// Mangled if DWARF has it so, since that has the function's scope in it. NULL if it has no name.
const char *die_function_name(Dwarf_Die *die);
// The path that an attribute such as DW_AT_call_file gives, or NULL.
const char *die_file(struct dwarf_unit *unit, Dwarf_Attribute *attribute);
// 0 for NULL.
uint64_t die_number(Dwarf_Attribute *attribute);
