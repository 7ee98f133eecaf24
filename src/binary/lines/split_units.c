#include "binary/lines/split_units.h"

#include <dwarf.h>

#include "base/memory.h"
#include "base/text.h"

// To dwarf_ranges, the offsets 0 and 1 are not places in a section.
#define RANGES_LEAD 16
// An attribute that no vendor has, and that is as long as DW_AT_GNU_dwo_id.
#define DISGUISED_ID 0x3fb1

void disguise_skeletons(struct dwarf_sections *sections)
{
    // The attribute and its form. Nothing else in an abbreviation can have these bytes.
    static const uint8_t id[] = {0x80 | (DW_AT_GNU_dwo_id & 0x7f), DW_AT_GNU_dwo_id >> 7,
                                 DW_FORM_data8};
    struct bytes *abbreviations = &sections->of[DEBUG_ABBREV];
    size_t size = abbreviations->size;
    if (!sections->of[DEBUG_ADDR].size || !size ||
        !memmem(abbreviations->data, size, id, sizeof(id)))
        return;
    uint8_t *copy = memcpy(allocate(size, 1), abbreviations->data, size);
    for (uint8_t *at = copy; (at = memmem(at, size - (size_t)(at - copy), id, sizeof(id)));)
        at[1] = DISGUISED_ID >> 7;
    abbreviations->data = copy;
}

static const char *split_file_name(Dwarf_Die *skeleton)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute)
                                ?: dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
}

bool is_skeleton(Dwarf_Die *unit)
{
    return dwarf_hasattr(unit, DW_AT_dwo_name) || dwarf_hasattr(unit, DW_AT_GNU_dwo_name);
}

// libdw would check an offset against a section of its own choice.
static uint64_t stored_offset(Dwarf_Attribute *attribute)
{
    uint8_t size;
    Dwarf_Die unit;
    if (!attribute || attribute->form != DW_FORM_sec_offset ||
        !dwarf_cu_die(attribute->cu, &unit, NULL, NULL, NULL, &size, NULL, NULL))
        return 0;
    return cursor_integer(&(struct cursor){attribute->valp, size}, size);
}

static uint64_t unit_id(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    uint64_t id = 0;
    if (dwarf_formudata(dwarf_attr(unit, DISGUISED_ID, &attribute), &id) != 0)
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return id;
}

// Steps through the split units of `dwarf`, from a zeroed `*unit`.
static bool next_split_unit(Dwarf *dwarf, Dwarf_Die *unit)
{
    uint8_t type;
    for (Dwarf_CU *cu = unit->cu;
         dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, &type, unit, NULL) == 0;)
        if (type == DW_UT_split_compile)
            return true;
    return false;
}

struct wanted_unit {
    struct split_units *units;
    Dwarf_Die *skeleton;
    uint64_t id;
    struct split_unit *found;
};

static void borrow_from_skeleton(const struct wanted_unit *wanted, struct dwarf_sections *sections)
{
    const struct dwarf_sections *own = wanted->units->skeleton_sections;
    Dwarf_Attribute attribute;
    struct cursor addresses = cursor_over(own->of[DEBUG_ADDR]);
    cursor_bytes(&addresses, stored_offset(dwarf_attr(wanted->skeleton, DW_AT_addr_base, &attribute)
                                               ?: dwarf_attr(wanted->skeleton, DW_AT_GNU_addr_base,
                                                             &attribute)));
    sections->of[DEBUG_ADDR] = cursor_bytes(&addresses, addresses.left);

    struct buffer *ranges = &wanted->units->ranges;
    if (!ranges->count) {
        vector_slot(ranges, RANGES_LEAD - 1);
        buffer_append(ranges, own->of[DEBUG_RANGES].data, own->of[DEBUG_RANGES].size);
    }
    sections->of[DEBUG_RANGES] = buffer_bytes(ranges);
    // Until version 11, gcc left DWARF 5's range lists with the skeleton too.
    if (!sections->of[DEBUG_RNGLISTS].size)
        sections->of[DEBUG_RNGLISTS] = own->of[DEBUG_RNGLISTS];

    *wanted->found = (struct split_unit){
        .ranges_base =
            stored_offset(dwarf_attr(wanted->skeleton, DW_AT_GNU_ranges_base, &attribute)),
        .range_lists = sections->of[DEBUG_RNGLISTS],
    };
    dwarf_lowpc(wanted->skeleton, &wanted->found->base_address);
}

static enum file_fault open_unit(const struct wanted_unit *wanted, struct dwarf_sections sections,
                                 const char *path)
{
    borrow_from_skeleton(wanted, &sections);
    Dwarf *dwarf = dwarf_from_sections(&sections);
    enum file_fault fault = FAULT_DAMAGED;
    for (Dwarf_Die unit = {0}; next_split_unit(dwarf, &unit); fault = FAULT_OTHER_BUILD) {
        if (unit_id(&unit) == wanted->id) {
            wanted->found->root = unit;
            wanted->found->path = text_copy(path);
            return FAULT_NONE;
        }
    }
    dwarf_end(dwarf);
    return fault;
}

// gcc gives each type unit a section of its own, under the same name as the compilation unit's.
static enum file_fault check_split_file(void *context, const struct elf_file *file)
{
    struct dwarf_sections sections;
    enum file_fault worst = FAULT_DAMAGED;
    if (!dwarf_sections_read(file, ".dwo", &sections))
        return worst;
    for (Elf_Scn *section = NULL;
         worst != FAULT_NONE &&
         dwarf_section_next(file, ".debug_info.dwo", &section, &sections.of[DEBUG_INFO]);) {
        enum file_fault fault = open_unit(context, sections, file->path);
        worst = fault > worst ? fault : worst;
    }
    return worst;
}

// Every package is wanted, so this never ends a search.
static enum file_fault add_package(void *context, const struct elf_file *file)
{
    struct split_units *units = context;
    struct found_package found = {0};
    if (!dwarf_sections_read(file, ".dwo", &found.package.sections) ||
        !dwarf_package_read_index(&found.package, dwarf_section_read(file, ".debug_cu_index")) ||
        !found.package.unit_count) {
        dwarf_package_deinit(&found.package);
        return FAULT_DAMAGED;
    }
    found.path = text_copy(file->path);
    vector_push(&units->packages, found);
    return FAULT_OTHER_BUILD;
}

static void add_own_packages(struct split_units *units)
{
    const struct debug_origin *origin = units->origin;
    CLEANUP(file_search_deinit) struct file_search lookup = {origin, add_package, units};
    AUTO_FREE char *name = text_format("%s.dwp", origin->binary_path);
    file_search_try_name(&lookup, NULL, name);
    file_search_try(&lookup, SYSTEM_DEBUG_DIRECTORY "%s", name);
    AUTO_FREE char *debug_path = debug_origin_real_path(origin);
    file_search_try(&lookup, "%s.dwp", debug_path);
    const char *extension = strrchr(path_base_name(debug_path), '.');
    if (extension)
        file_search_try(&lookup, "%.*s.dwp", (int)(extension - debug_path), debug_path);
    // A library's file has a version, which the name that it was linked under may lack.
    const char *version = strstr(path_base_name(name), ".so.");
    if (version)
        file_search_try(&lookup, "%.*s.so.dwp", (int)(version - name), name);
    units->package_fault = file_search_describe(&lookup, path_base_name(name));
    units->has_own_packages = true;
}

static enum file_fault add_any_file(void *context, const struct elf_file *file)
{
    struct split_units *units = context;
    if (dwarf_section_read(file, ".debug_cu_index").size)
        return add_package(units, file);
    struct dwarf_sections sections = {0};
    for (Elf_Scn *section = NULL;
         dwarf_section_next(file, ".debug_info.dwo", &section, &sections.of[DEBUG_INFO]);) {
        if (!sections.of[DEBUG_ABBREV].size)
            sections.of[DEBUG_ABBREV] = dwarf_section_read(file, ".debug_abbrev.dwo");
        Dwarf *dwarf = dwarf_from_sections(&sections);
        for (Dwarf_Die unit = {0}; next_split_unit(dwarf, &unit);) {
            vector_push(&units->paths, text_copy(file->path));
            *id_map_slot(&units->files, 0, unit_id(&unit)) = (uint32_t)units->paths.count;
        }
        dwarf_end(dwarf);
    }
    return FAULT_MISSING;
}

// Files under --symbols may have any name. Split DWARF files have no build ID.
static void add_all_files(struct split_units *units)
{
    CLEANUP(file_search_deinit) struct file_search lookup = {units->origin, add_any_file, units};
    struct bytes build_id;
    const char *path;
    for (size_t i = 0; (path = symbol_search_next_path(units->origin->search, &i, &build_id));)
        if (!build_id.size)
            file_search_try(&lookup, "%s", path);
    units->has_searched_all = true;
}

// `*damaged` gets the path of a package that should have had the unit.
static bool find_in_packages(const struct wanted_unit *wanted, const char **damaged)
{
    vector_for_each (found, &wanted->units->packages) {
        struct dwarf_sections sections;
        if (!dwarf_package_has_unit(&found->package, wanted->id))
            continue;
        if (dwarf_package_cut_unit(&found->package, wanted->id, &sections) &&
            open_unit(wanted, sections, found->path) == FAULT_NONE)
            return true;
        *damaged = found->path;
    }
    return false;
}

char *split_units_find(struct split_units *units, Dwarf_Die *skeleton, struct split_unit *ret)
{
    struct wanted_unit wanted = {units, skeleton, unit_id(skeleton), ret};
    const char *damaged = NULL;
    if (!units->has_own_packages)
        add_own_packages(units);
    if (find_in_packages(&wanted, &damaged))
        return NULL;

    Dwarf_Attribute attribute;
    const char *name = split_file_name(skeleton) ?: "a .dwo file";
    CLEANUP(file_search_deinit)
    struct file_search lookup = {units->origin, check_split_file, &wanted};
    file_search_try_name(&lookup,
                         dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute)), name);
    if (lookup.fault != FAULT_NONE && !units->has_searched_all)
        add_all_files(units);
    uint32_t number = id_map_get(&units->files, 0, wanted.id);
    if (number)
        file_search_try(&lookup, "%s", units->paths.items[number - 1]);
    if (lookup.fault == FAULT_NONE || find_in_packages(&wanted, &damaged))
        return NULL;

    if (damaged)
        return text_format("%s is corrupt", damaged);
    AUTO_FREE char *fault = file_search_describe(&lookup, name);
    return text_format("%s and %s", fault, units->package_fault);
}

ptrdiff_t split_unit_ranges_offset(const struct split_unit *unit, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Half version;
    uint8_t offset_size;
    if (!dwarf_attr(die, DW_AT_ranges, &attribute) ||
        dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, &offset_size) != 0)
        return 0;
    if (attribute.form != DW_FORM_rnglistx)
        return (ptrdiff_t)(stored_offset(&attribute) +
                           (version < 5 ? RANGES_LEAD + unit->ranges_base : 0));
    // A table of offsets follows the header, and they count from its start.
    uint64_t header_size = offset_size == 8 ? 20 : 12;
    uint64_t index = cursor_varint(&(struct cursor){attribute.valp, SIZE_MAX});
    struct cursor table = cursor_from(unit->range_lists, header_size + index * offset_size);
    uint64_t offset = cursor_integer(&table, offset_size);
    return table.overrun ? 0 : (ptrdiff_t)(header_size + offset);
}
