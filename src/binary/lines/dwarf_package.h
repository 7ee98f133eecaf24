// The index of a package of split units, a .dwp file: GNU's version 2, or DWARF 5's.
#pragma once

#include "base/id_map.h"
#include "binary/lines/dwarf_sections.h"

struct dwarf_package {
    struct dwarf_sections sections; // The caller sets these.
    unsigned version;
    uint32_t column_count, unit_count;
    struct bytes columns, offsets, sizes;
    struct id_map rows; // From 1, by the id of a unit.
};

// `index` is .debug_cu_index, which must outlive the package. False if it is damaged.
bool dwarf_package_read_index(struct dwarf_package *package, struct bytes index);
void dwarf_package_deinit(struct dwarf_package *package);

bool dwarf_package_has_unit(const struct dwarf_package *package, uint64_t id);
// Gives the sections as the unit's own .dwo file had them. False if the unit is absent, or lies
// outside the package's sections.
bool dwarf_package_cut_unit(const struct dwarf_package *package, uint64_t id,
                            struct dwarf_sections *ret);
