// Split DWARF: the binary has only a skeleton of each unit, with its lines and addresses. The rest
// is in a .dwo file, in an object file, or in a package.
#pragma once

#include "binary/lines/debug_places.h"
#include "binary/lines/dwarf_package.h"

struct found_package {
    struct dwarf_package package;
    const char *path;
};

// To initialise, zero the struct and set the first two members.
struct split_units {
    const struct debug_origin *origin;
    const struct dwarf_sections *skeleton_sections;

    bool has_own_packages, has_searched_all;
    VECTOR(struct found_package) packages;
    char *package_fault; // What is wrong with the binary's own package, if it lacks a unit.
    struct id_map files; // Under --symbols: from the id of a unit to a number in `paths`.
    struct text_vector paths;
    struct buffer ranges; // The skeletons' .debug_ranges, after RANGES_LEAD bytes.
};

struct split_unit {
    Dwarf_Die root;
    const char *path;
    // libdw does not know the unit's skeleton, so reading a range list needs these three.
    Dwarf_Addr base_address;
    Dwarf_Off ranges_base;
    struct bytes range_lists;
};

// libdw would take a skeleton of DWARF 4 that has children, as rustc's do, for a split unit, and
// refuse its lines. This makes such skeletons look like plain units to libdw. Call it before
// opening the sections.
void disguise_skeletons(struct dwarf_sections *sections);

bool is_skeleton(Dwarf_Die *unit);
// Returns NULL, or why there is no split unit, which the caller frees.
char *split_units_find(struct split_units *units, Dwarf_Die *skeleton, struct split_unit *ret);
// Where dwarf_ranges must start for a DIE of the unit. 0 if the DIE has no list.
ptrdiff_t split_unit_ranges_offset(const struct split_unit *unit, Dwarf_Die *die);
