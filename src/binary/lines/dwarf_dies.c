#include "binary/lines/dwarf_dies.h"

#include <dwarf.h>

#include "binary/demangle.h"

#define MAX_REFERENCES 16
#define MAX_FALSE_ENDS 8

// gcc 12 starts an inlined call's list with an empty range at its entry. In DWARF 4, an empty range
// at the unit's base address is two zeros, which would end the list.
static void skip_false_ends(struct dwarf_unit *unit, Dwarf_Die *die,
                            struct range_position *position)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr entry, base, ignored;
    Dwarf_Half version;
    uint8_t address_size;
    if (dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, &address_size, NULL) != 0 ||
        version >= 5 || !dwarf_hasattr(die, DW_AT_ranges) ||
        dwarf_formaddr(dwarf_attr(die, DW_AT_entry_pc, &attribute), &entry) != 0 ||
        dwarf_lowpc(&unit->skeleton, &base) != 0 || !base || entry != base)
        return;
    ptrdiff_t start =
        position->offset ?: (ptrdiff_t)die_number(dwarf_attr(die, DW_AT_ranges, &attribute));
    for (ptrdiff_t i = 0; i < MAX_FALSE_ENDS; i++) {
        *position = (struct range_position){start + i * 2 * address_size, base};
        if (dwarf_ranges(die, position->offset, &(Dwarf_Addr){base}, &ignored, &ignored))
            return;
    }
}

bool die_next_range(struct dwarf_unit *unit, Dwarf_Die *die, struct range_position *position,
                    struct address_range *ret)
{
    if (!position->offset) {
        if (unit->split.root.addr && die->cu == unit->split.root.cu)
            *position = (struct range_position){split_unit_ranges_offset(&unit->split, die),
                                                unit->split.base_address};
        skip_false_ends(unit, die, position);
    }
    // Linkers give discarded functions the address 0 or 1, from where a long function would reach
    // into real code.
    while ((position->offset =
                dwarf_ranges(die, position->offset, &position->base, &ret->start, &ret->end)) > 0)
        if (ret->start > 1)
            return true;
    return false;
}

bool die_next_child(struct dwarf_unit *unit, Dwarf_Die *parent, Dwarf_Die *child)
{
    int status = child->addr ? dwarf_siblingof(child, child) : dwarf_child(parent, child);
    if (status < 0)
        dwarf_unit_note_damage(unit);
    return status == 0;
}

bool tag_is_scope(int tag)
{
    switch (tag) {
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return true;
    default:
        return false;
    }
}

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *ret)
{
    Dwarf_Attribute reference;
    if (!dwarf_attr(die, attribute, &reference))
        return false;
    if (reference.form != DW_FORM_ref_sup4 && reference.form != DW_FORM_ref_sup8)
        return dwarf_formref_die(&reference, ret);
    // libdw 0.188 would look for these forms in the DIE's own file.
    size_t size = reference.form == DW_FORM_ref_sup4 ? 4 : 8;
    Dwarf *supplementary = dwarf_getalt(dwarf_cu_getdwarf(die->cu));
    return supplementary &&
           dwarf_offdie(supplementary, cursor_integer(&(struct cursor){reference.valp, size}, size),
                        ret);
}

Dwarf_Attribute *die_inherited(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *ret)
{
    Dwarf_Die at = *die, next;
    for (int i = 0; i < MAX_REFERENCES; i++, at = next) {
        if (dwarf_attr(&at, attribute, ret))
            return ret;
        if (!die_follow(&at, DW_AT_abstract_origin, &next) &&
            !die_follow(&at, DW_AT_specification, &next))
            break;
    }
    return NULL;
}

const char *die_function_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *linkage =
        dwarf_formstring(die_inherited(die, DW_AT_linkage_name, &attribute)
                             ?: die_inherited(die, DW_AT_MIPS_linkage_name, &attribute));
    if (linkage && is_mangled(linkage))
        return linkage;
    const char *name = dwarf_formstring(die_inherited(die, DW_AT_name, &attribute));
    return name && *name ? name : NULL;
}

const char *die_file(struct dwarf_unit *unit, Dwarf_Attribute *attribute)
{
    Dwarf_Word index;
    Dwarf_Die owner = unit->skeleton;
    Dwarf_Files *files;
    if (dwarf_formudata(attribute, &index) != 0)
        return NULL;
    // A split unit's numbers are those of its skeleton's line table.
    if (!unit->split.root.addr)
        dwarf_cu_die(attribute->cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL);
    return dwarf_getsrcfiles(&owner, &files, NULL) == 0 ? dwarf_filesrc(files, index, NULL, NULL)
                                                        : NULL;
}

uint64_t die_number(Dwarf_Attribute *attribute)
{
    Dwarf_Word number = 0;
    dwarf_formudata(attribute, &number);
    return number;
}
