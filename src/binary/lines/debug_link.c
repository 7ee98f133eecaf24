// Says why a binary's .gnu_debuglink and build ID led to no DWARF. symbol_search.c follows them.
#include <elfutils/libdwelf.h>

#include "base/text.h"
#include "binary/elf_binary.h"
#include "binary/lines/debug_places.h"
#include "binary/lines/lines.h"

static bool is_from_distribution(const struct elf_file *file, const char *path, const char *link)
{
    // Debian names each debug file after the build ID, without its first byte.
    struct bytes id = file->build_id;
    return (id.size > 1 && text_starts_with(link, format_hex(id.data + 1, id.size - 1).text)) ||
           (text_starts_with(path, "/usr/") && !text_starts_with(path, "/usr/local/"));
}

// The search has refused this file already.
static enum file_fault check_candidate(void *context, const struct elf_file *candidate)
{
    const struct elf_file *file = context;
    if (!elf_nextscn(candidate->elf, NULL))
        return FAULT_DAMAGED;
    if (!file->build_id.size || !bytes_equal(candidate->build_id, file->build_id))
        return FAULT_OTHER_BUILD;
    // A link can have the name of the binary itself.
    return elf_file_usefulness(candidate, WANT_CODE) ? FAULT_MISSING : FAULT_DAMAGED;
}

static void try_link(struct file_search *lookup, const char *link)
{
    const char *path = lookup->origin->binary_path;
    int length = (int)(path_base_name(path) - path);
    if (!text_equal(path + length, link))
        file_search_try(lookup, "%.*s%s", length, path, link);
    file_search_try(lookup, "%.*s.debug/%s", length, path, link);
    file_search_try(lookup, SYSTEM_DEBUG_DIRECTORY "%.*s%s", length, path, link);
    file_search_try_symbols(lookup, link);
}

char *binary_debug_link_fault(struct binary *binary, struct symbol_search *search)
{
    struct debug_origin origin = {binary_code_file(binary), .search = search};
    origin.binary_path = binary_path(binary, &origin.root_fd);
    const struct elf_file *debug = binary_debug_file(binary);
    if (!origin.file || (debug && debug != origin.file))
        return NULL;
    CLEANUP(file_search_deinit)
    struct file_search lookup = {&origin, check_candidate, (void *)origin.file};
    const char *link = dwelf_elf_gnu_debuglink(origin.file->elf, &(GElf_Word){0});
    if (link)
        try_link(&lookup, link);
    if (origin.file->build_id.size) {
        AUTO_FREE char *filed =
            build_id_path(SYSTEM_DEBUG_DIRECTORY, origin.file->build_id, ".debug");
        file_search_try(&lookup, "%s", filed);
        file_search_try_symbols(&lookup, filed);
    }
    if (lookup.fault == FAULT_MISSING &&
        (!link || is_from_distribution(origin.file, origin.binary_path, link)))
        return NULL;
    return file_search_describe(&lookup, link);
}
