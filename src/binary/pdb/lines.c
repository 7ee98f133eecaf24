#include "binary/pdb/lines.h"

#include "base/text.h"
#include "binary/lines/source_check.h"
#include "binary/pdb/inline_sites.h"
#include "binary/pdb/records.h"

#define CHECKSUM_MD5 1
#define MD5_SIZE 16

struct level {
    uint32_t callee; // Unset in the first level.
    struct pdb_position position;
};

struct locator {
    struct pdb_contents *contents;
    struct line_results *results;
    struct id_map path_numbers; // By the offset of a PDB's string.
    struct inline_sites sites;

    // The state for the last address.
    const struct pdb_unit *unit;
    VECTOR(struct level) levels; // From the outermost.
    file_address end;            // The levels hold up to here.
};

static void locator_deinit(struct locator *locator)
{
    id_map_deinit(&locator->path_numbers);
    vector_deinit(&locator->sites.runs);
    vector_deinit(&locator->levels);
}

// Returns the end of the code that has the same levels.
static linked_address find_levels(struct locator *locator, linked_address address)
{
    struct pdb_unit *unit = pdb_contents_unit(locator->contents, address);
    if (!(locator->unit = unit))
        return address + 1;
    const struct pdb_file *file = locator->contents->file;
    pdb_unit_read_lines(unit, &file->layout);
    linked_address end = pdb_file_contribution(file, address)->range.end;
    vector_push(&locator->levels, {0, pdb_unit_position(unit, address, &end)});
    struct linked_range gap;
    const struct pdb_function *function = pdb_unit_function(unit, address, &gap);
    if (!function)
        return minimum(end, gap.end);
    inline_sites_read(&locator->sites, unit, function);
    const struct inlined_run *run;
    for (unsigned depth = 0; (run = inline_sites_find(&locator->sites, depth, address, &end));
         depth++)
        vector_push(&locator->levels, {run->callee, run->position});
    return minimum(end, function->range.end);
}

static void locate(struct locator *locator, file_address address)
{
    locator->levels.count = 0;
    linked_address linked =
        pdb_layout_linked(&locator->contents->file->layout, address, &locator->end);
    if (linked)
        locator->end = minimum(locator->end, address + (find_levels(locator, linked) - linked));
}

// A file's entry is the offset of its path, and then a checksum with its size and kind.
static const char *add_path(struct locator *locator, struct cursor entry)
{
    struct line_results *results = locator->results;
    uint32_t offset = cursor_u32(&entry), *number = id_map_slot(&locator->path_numbers, 0, offset);
    if (!*number) {
        AUTO_FREE char *path = text_copy(pdb_contents_string(locator->contents, offset));
        for (char *slash = path; (slash = strchr(slash, '\\'));)
            *slash = '/';
        *number = string_pool_id(&results->paths, path);
        struct file_evidence *file = vector_slot(&results->files, *number - 1);
        uint64_t size = cursor_integer(&entry, 1), kind = cursor_integer(&entry, 1);
        struct bytes checksum = cursor_bytes(&entry, size);
        if (kind == CHECKSUM_MD5 && checksum.size == MD5_SIZE)
            file->digest = source_digest_of_md5(checksum.data);
    }
    return results->paths.texts.items[*number - 1];
}

static const char *path_of(struct locator *locator, struct pdb_position position)
{
    return position.line ? add_path(locator, cursor_from(locator->unit->files, position.file)) : "";
}

static void add_levels(struct locator *locator, size_t address_index)
{
    struct pdb_contents *contents = locator->contents;
    size_t count = locator->levels.count;
    if (count == 1 && !locator->levels.items[0].position.line)
        return;
    for (size_t i = 0; i < count; i++) {
        struct level level = locator->levels.items[i];
        const char *name =
            i ? pdb_ids_function_name(&contents->ids, contents->file, level.callee) : "";
        vector_push(&locator->results->levels,
                    {address_index, (unsigned)(count - 1 - i), name,
                     path_of(locator, level.position), level.position.line});
    }
}

static void add_starts(struct locator *locator, struct address_range range)
{
    struct line_start last = {0};
    for (file_address address = range.start; address < range.end; address = locator->end) {
        locate(locator, address);
        struct pdb_position position = locator->levels.count
                                           ? vector_last(&locator->levels)->position
                                           : (struct pdb_position){0};
        struct line_start start = {address, path_of(locator, position), position.line};
        if (start.file != last.file || start.line != last.line)
            vector_push(&locator->results->starts, last = start);
    }
}

void pdb_add_lines(struct pdb_contents *contents, struct line_job *job)
{
    CLEANUP(locator_deinit) struct locator locator = {contents, &job->results};
    for (size_t i = 0; i < job->query.addresses.count; i++) {
        locate(&locator, job->query.addresses.items[i]);
        add_levels(&locator, i);
    }
    vector_for_each (range, &job->query.ranges)
        add_starts(&locator, *range);
    if (contents->file->is_damaged && !job->failure)
        job->failure = error_failure("its PDB is corrupt, or unpacks to more than the limit");
}
