#include "binary/lines/dwarf_package.h"

#include <dwarf.h>

// Both versions have eight kinds of section.
#define MAX_COLUMNS 64

bool dwarf_package_read_index(struct dwarf_package *package, struct bytes index)
{
    struct cursor cursor = cursor_over(index);
    package->version = cursor_u32(&cursor);
    package->column_count = cursor_u32(&cursor);
    package->unit_count = cursor_u32(&cursor);
    uint64_t slot_count = cursor_u32(&cursor);
    if ((package->version != 2 && package->version != 5) || package->column_count > MAX_COLUMNS)
        return false;
    uint64_t row_size = package->column_count * sizeof(uint32_t);
    struct cursor ids = cursor_over(cursor_bytes(&cursor, slot_count * sizeof(uint64_t)));
    struct cursor rows = cursor_over(cursor_bytes(&cursor, slot_count * sizeof(uint32_t)));
    package->columns = cursor_bytes(&cursor, row_size);
    package->offsets = cursor_bytes(&cursor, row_size * package->unit_count);
    package->sizes = cursor_bytes(&cursor, row_size * package->unit_count);
    // A hostile hash table could cost a full scan for each unit, so we build our own.
    while (!cursor.overrun && ids.left) {
        uint64_t id = cursor_u64(&ids);
        uint32_t row = cursor_u32(&rows);
        if (row > package->unit_count)
            return false;
        if (row)
            *id_map_slot(&package->rows, 0, id) = row;
    }
    return !cursor.overrun;
}

void dwarf_package_deinit(struct dwarf_package *package)
{
    id_map_deinit(&package->rows);
}

bool dwarf_package_has_unit(const struct dwarf_package *package, uint64_t id)
{
    return id_map_get(&package->rows, 0, id);
}

static uint32_t word_at(struct bytes table, uint64_t index)
{
    struct cursor cursor = cursor_from(table, index * sizeof(uint32_t));
    return cursor_u32(&cursor);
}

// Returns DEBUG_SECTION_COUNT for a section that lines do not need.
static enum dwarf_section section_in_column(const struct dwarf_package *package, uint32_t column)
{
    switch (word_at(package->columns, column)) {
    case DW_SECT_INFO:
        return DEBUG_INFO;
    case DW_SECT_ABBREV:
        return DEBUG_ABBREV;
    case DW_SECT_STR_OFFSETS:
        return DEBUG_STR_OFFSETS;
    case DW_SECT_RNGLISTS:
        return package->version == 5 ? DEBUG_RNGLISTS : DEBUG_SECTION_COUNT;
    default:
        return DEBUG_SECTION_COUNT;
    }
}

bool dwarf_package_cut_unit(const struct dwarf_package *package, uint64_t id,
                            struct dwarf_sections *ret)
{
    uint64_t row = id_map_get(&package->rows, 0, id);
    *ret = (struct dwarf_sections){.of[DEBUG_STR] = package->sections.of[DEBUG_STR]};
    for (uint32_t column = 0; row && column < package->column_count; column++) {
        enum dwarf_section section = section_in_column(package, column);
        if (section == DEBUG_SECTION_COUNT)
            continue;
        uint64_t cell = (row - 1) * package->column_count + column;
        struct cursor whole =
            cursor_from(package->sections.of[section], word_at(package->offsets, cell));
        ret->of[section] = cursor_bytes(&whole, word_at(package->sizes, cell));
        if (whole.overrun)
            return false;
    }
    return ret->of[DEBUG_INFO].size;
}
