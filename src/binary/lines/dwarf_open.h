// A binary's DWARF, with all the files that it points to, as units of code.
//
// This code is for a short-lived process: nothing that it allocates is ever freed.
#pragma once

#include "binary/lines/split_units.h"

struct dwarf_unit {
    // Has the unit's lines and ranges. It is also the root, unless the unit is split.
    Dwarf_Die skeleton;
    const char *directory;
    struct debug_info *info;
    // The rest is set by `dwarf_unit_root`.
    bool is_open;
    struct split_unit split; // Zeroed unless a split unit was found.
    char *fault;             // Why its DIEs, or some, cannot be read; or NULL.
};

struct debug_info {
    struct debug_origin origin;
    struct dwarf_sections sections;
    Dwarf *dwarf;
    char *fault; // A fault that belongs to no single unit, or NULL.
    char *supplementary_path, *supplementary_fault; // One at most is set.
    struct split_units split_units;
    struct id_map numbers; // From the offset of a unit's DIE to its number in `units`.
    VECTOR(struct dwarf_unit *) units;
};

// If the DWARF cannot be read, the result has a fault and no units.
struct debug_info *debug_info_open(const struct debug_origin *origin);
// Steps through the DIEs of the units that can have code, from a zeroed `*unit`.
bool debug_info_next_unit(struct debug_info *info, Dwarf_Die *unit);
// Notes that a part of the binary's own DWARF could not be read.
void debug_info_note_damage(struct debug_info *info);
// Returns the same object each time for one unit.
struct dwarf_unit *debug_info_unit(struct debug_info *info, Dwarf_Die *unit);

// The DIE whose children describe the unit's code. The first call looks for a split unit.
Dwarf_Die *dwarf_unit_root(struct dwarf_unit *unit);
// Notes that a DIE of the unit could not be read.
void dwarf_unit_note_damage(struct dwarf_unit *unit);
