#include "binary/lines/dwarf_open.h"

#include <dwarf.h>

#include "base/memory.h"
#include "base/text.h"
#include "binary/lines/supplementary.h"

struct debug_info *debug_info_open(const struct debug_origin *origin)
{
    struct debug_info *info = allocate(1, sizeof(*info));
    info->origin = *origin;
    info->split_units = (struct split_units){&info->origin, &info->sections};
    if (origin->file->header.e_ident[EI_DATA] != ELFDATA2LSB) {
        info->dwarf = dwarf_begin(origin->file->fd, DWARF_C_READ);
    } else if (dwarf_sections_read_cached(origin->file, &info->sections)) {
        disguise_skeletons(&info->sections);
        info->dwarf = dwarf_from_sections(&info->sections);
    }
    if (info->dwarf)
        info->supplementary_fault =
            attach_supplementary_file(info->dwarf, origin, &info->supplementary_path);
    else
        debug_info_note_damage(info);
    return info;
}

static char *describe_damage(const struct debug_info *info)
{
    AUTO_FREE char *path = debug_origin_real_path(&info->origin);
    if (info->supplementary_path)
        return text_format("the DWARF in %s or in %s is corrupt", path, info->supplementary_path);
    return text_format("the DWARF in %s is corrupt", path);
}

void debug_info_note_damage(struct debug_info *info)
{
    info->fault = info->fault ?: describe_damage(info);
}

bool debug_info_next_unit(struct debug_info *info, Dwarf_Die *unit)
{
    uint8_t type;
    int status;
    for (Dwarf_CU *cu = unit->cu;
         (status = dwarf_get_units(info->dwarf, cu, &cu, NULL, &type, unit, NULL)) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            return true;
    if (status < 0)
        debug_info_note_damage(info);
    return false;
}

struct dwarf_unit *debug_info_unit(struct debug_info *info, Dwarf_Die *unit)
{
    uint32_t number = id_map_number(&info->numbers, 0, dwarf_dieoffset(unit));
    if (number > info->units.count) {
        Dwarf_Attribute attribute;
        struct dwarf_unit *added = allocate(1, sizeof(*added));
        *added = (struct dwarf_unit){
            *unit, dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)), info};
        vector_push(&info->units, added);
    }
    return info->units.items[number - 1];
}

Dwarf_Die *dwarf_unit_root(struct dwarf_unit *unit)
{
    if (!unit->is_open && is_skeleton(&unit->skeleton))
        unit->fault = split_units_find(&unit->info->split_units, &unit->skeleton, &unit->split);
    unit->is_open = true;
    return unit->split.root.addr ? &unit->split.root : &unit->skeleton;
}

void dwarf_unit_note_damage(struct dwarf_unit *unit)
{
    if (unit->fault)
        return;
    const struct debug_info *info = unit->info;
    unit->fault = unit->split.root.addr       ? text_format("%s is corrupt", unit->split.path)
                  : info->supplementary_fault ? text_copy(info->supplementary_fault)
                                              : describe_damage(info);
}
