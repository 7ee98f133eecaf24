// A binary's DWARF, with all the files that it points to, as units of code.
//
// This is for a short-lived process: nothing that it allocates is ever freed.
#pragma once

#include "binary/lines/split_units.h"

struct dwarf_unit {
    Dwarf_Die skeleton; // It has the lines and the unit's ranges. Unless split, it is the root.
    const char *directory;
    struct debug_info *info;
    // The rest is set by `dwarf_unit_root`.
    bool is_open;
    struct split_unit split; // Zeroed unless one was found.
    char *fault;             // Why its DIEs, or some, cannot be read; or NULL.
};

struct debug_info {
    struct debug_origin origin;
    struct dwarf_sections sections;
    Dwarf *dwarf;
    char *fault;                                    // One that is of no single unit, or NULL.
    char *supplementary_path, *supplementary_fault; // One at most is set.
    struct split_units split_units;
    struct id_map numbers; // From the offset of a unit's DIE to its number in `units`.
    VECTOR(struct dwarf_unit *) units;
};

// If it cannot be read, it has a fault and no units.
struct debug_info *debug_info_open(const struct debug_origin *origin);
// Steps through the DIEs of the units that can have code, from a zeroed `*unit`.
bool debug_info_next_unit(struct debug_info *info, Dwarf_Die *unit);
// Notes that a part of the binary's own DWARF could not be read.
void debug_info_blame(struct debug_info *info);
// The same object each time.
struct dwarf_unit *debug_info_unit(struct debug_info *info, Dwarf_Die *unit);

// The DIE whose children describe the unit's code. The first call looks for a split unit.
Dwarf_Die *dwarf_unit_root(struct dwarf_unit *unit);
// Notes that a DIE of the unit could not be read.
void dwarf_unit_blame(struct dwarf_unit *unit);
