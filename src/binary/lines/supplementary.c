#include "binary/lines/supplementary.h"

#include "base/text.h"

bool parse_debugaltlink(struct bytes section, struct supplementary_link *ret)
{
    struct cursor cursor = cursor_over(section);
    *ret = (struct supplementary_link){cursor_string(&cursor)};
    ret->id = cursor_bytes(&cursor, cursor.left);
    return !cursor.overrun && ret->id.size;
}

bool parse_debug_sup(struct bytes section, struct supplementary_link *ret)
{
    struct cursor cursor = cursor_over(section);
    uint64_t version = cursor_integer(&cursor, 2);
    ret->is_in_target = cursor_integer(&cursor, 1);
    ret->name = cursor_string(&cursor);
    ret->id = cursor_bytes(&cursor, cursor_varint(&cursor));
    return !cursor.overrun && version == 5;
}

struct wanted_file {
    struct supplementary_link link;
    Dwarf *dwarf;
};

static enum file_fault check_candidate(void *context, const struct elf_file *file)
{
    struct wanted_file *wanted = context;
    struct supplementary_link own;
    bool has_checksum =
        parse_debug_sup(dwarf_section_read(file, ".debug_sup"), &own) && own.is_in_target;
    if (!has_checksum && !file->build_id.size)
        return FAULT_DAMAGED;
    if (!bytes_equal(has_checksum ? own.id : file->build_id, wanted->link.id))
        return FAULT_OTHER_BUILD;
    struct dwarf_sections sections;
    if (dwarf_sections_read_cached(file, &sections) &&
        (sections.of[DEBUG_INFO].size || sections.of[DEBUG_STR].size))
        wanted->dwarf = dwarf_from_sections(&sections);
    Dwarf_CU *first;
    if (wanted->dwarf && sections.of[DEBUG_INFO].size &&
        dwarf_get_units(wanted->dwarf, NULL, &first, NULL, NULL, NULL, NULL) != 0)
        dwarf_end(take_pointer(wanted->dwarf));
    return wanted->dwarf ? FAULT_NONE : FAULT_DAMAGED;
}

static void try_by_id(struct file_search *lookup, struct wanted_file *wanted)
{
    struct symbol_search *search = lookup->origin->search;
    struct bytes id = wanted->link.id, own_id;
    AUTO_FREE char *filed = build_id_path(SYSTEM_DEBUG_DIRECTORY, id, ".debug");
    file_search_try(lookup, "%s", filed);
    // A file that is identified by a checksum has no build ID. Other files without one are not
    // reported as faults.
    struct file_search any = {lookup->origin, check_candidate, wanted};
    const char *path;
    for (size_t i = 0; !wanted->dwarf && (path = symbol_search_next_path(search, &i, &own_id));)
        if (!own_id.size || bytes_equal(own_id, id))
            file_search_try(own_id.size ? lookup : &any, "%s", path);
    file_search_deinit(&any);
    CLEANUP(elf_file_destroyp)
    struct elf_file *downloaded =
        wanted->dwarf ? NULL : symbol_search_download(search, id, WANT_DEBUG_INFO);
    if (downloaded)
        check_candidate(wanted, downloaded);
}

char *attach_supplementary_file(Dwarf *dwarf, const struct debug_origin *origin, char **path)
{
    struct bytes gnu = dwarf_section_read(origin->file, ".gnu_debugaltlink");
    struct bytes standard = dwarf_section_read(origin->file, ".debug_sup");
    struct wanted_file wanted = {0};
    if (!gnu.size && !standard.size)
        return NULL;
    if (!parse_debugaltlink(gnu, &wanted.link) && !parse_debug_sup(standard, &wanted.link))
        return text_copy("the link to its supplementary debug file is corrupt");
    CLEANUP(file_search_deinit) struct file_search lookup = {origin, check_candidate, &wanted};
    file_search_try_name(&lookup, NULL, wanted.link.name);
    if (!wanted.dwarf)
        try_by_id(&lookup, &wanted);
    if (!wanted.dwarf)
        return file_search_describe(&lookup, wanted.link.name);
    dwarf_setalt(dwarf, wanted.dwarf);
    *path = text_copy(lookup.fault == FAULT_NONE ? lookup.path : wanted.link.name);
    return NULL;
}
