#include "binary/pdb/globals.h"

#include <xxhash.h>

#include "binary/pdb/records.h"
#include "binary/pe/decoration.h"

#define PUBLIC_IS_CODE 0x1
#define PUBLIC_IS_FUNCTION 0x2

static uint64_t hash_name(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

// An assembler's symbols have no flags.
static void add_public(struct pdb_globals *globals, const struct pdb_file *file, struct cursor body)
{
    uint32_t flags = cursor_u32(&body), offset = cursor_u32(&body);
    uint64_t number = cursor_integer(&body, 2);
    const char *name = cursor_string(&body);
    const struct pdb_section *section = pdb_layout_section(&file->layout, number);
    linked_address start = pdb_layout_place(&file->layout, number, offset);
    if (start && *name && (section->has_code || flags & (PUBLIC_IS_CODE | PUBLIC_IS_FUNCTION)))
        vector_push(&globals->publics,
                    {{start, section->range.end},
                     undecorate_symbol(&globals->names, name, file->elf_machine)});
}

static int compare_publics(const void *left, const void *right)
{
    const struct pdb_public *a = left, *b = right;
    return three_way(a->range.start, b->range.start)
               ?: three_way(strspn(a->name, "_"), strspn(b->name, "_"))
                      ?: strcmp(a->name, b->name);
}

void pdb_globals_init(struct pdb_globals *globals, struct pdb_file *file)
{
    AUTO_VECTOR struct buffer stream = {0};
    struct cursor records = cursor_over(pdb_file_read(file, file->globals_stream, &stream));
    for (struct codeview_record record; codeview_next_record(&records, &record);) {
        if (record.kind == S_PUB32) {
            add_public(globals, file, record.body);
        } else if (record.kind == S_PROCREF || record.kind == S_LPROCREF) {
            cursor_bytes(&record.body, 10); // Where the function's own record is.
            ++*id_map_slot(&globals->name_counts, 0, hash_name(cursor_string(&record.body)));
        }
    }
    vector_sort(&globals->publics, compare_publics);
    for (size_t i = globals->publics.count; i-- > 1;) {
        struct linked_range next = globals->publics.items[i].range;
        struct linked_range *range = &globals->publics.items[i - 1].range;
        range->end = range->start == next.start ? next.end : minimum(range->end, next.start);
    }
}

void pdb_globals_deinit(struct pdb_globals *globals)
{
    vector_deinit(&globals->publics);
    id_map_deinit(&globals->name_counts);
    arena_deinit(&globals->names);
}

struct pdb_publics pdb_globals_find(const struct pdb_globals *globals, linked_address address)
{
    size_t after = vector_upper_bound(&globals->publics, range.start, address);
    if (!after || address >= globals->publics.items[after - 1].range.end)
        return (struct pdb_publics){0};
    linked_address start = globals->publics.items[after - 1].range.start;
    size_t first = vector_upper_bound(&globals->publics, range.start, start - 1);
    return (struct pdb_publics){globals->publics.items + first, after - first};
}

bool pdb_globals_is_overloaded(const struct pdb_globals *globals, const char *name)
{
    return id_map_get(&globals->name_counts, 0, hash_name(name)) > 1;
}
