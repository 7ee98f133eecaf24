#include "binary/pdb/contents.h"

#include "base/memory.h"
#include "binary/pdb/records.h"

#define STRINGS_HEADER_SIZE 12
#define MAX_STRING_SIZE (64 * KIB)

void pdb_contents_deinit(struct pdb_contents *contents)
{
    vector_for_each (unit, &contents->units) {
        if (*unit)
            pdb_unit_deinit(*unit);
        free(*unit);
    }
    vector_deinit(&contents->units);
    pdb_globals_deinit(&contents->globals);
    vector_deinit(&contents->strings);
    pdb_ids_deinit(&contents->ids);
}

struct pdb_unit *pdb_contents_unit(struct pdb_contents *contents, linked_address address)
{
    const struct pdb_contribution *contribution = pdb_file_contribution(contents->file, address);
    if (!contribution)
        return NULL;
    struct pdb_unit **unit = vector_slot(&contents->units, contribution->unit);
    if (!*unit) {
        *unit = allocate(1, sizeof(**unit));
        pdb_unit_init(*unit, contents->file, contribution->unit);
    }
    return *unit;
}

const struct pdb_globals *pdb_contents_globals(struct pdb_contents *contents)
{
    if (!contents->has_globals)
        pdb_globals_init(&contents->globals, contents->file);
    contents->has_globals = true;
    return &contents->globals;
}

const char *pdb_contents_string(struct pdb_contents *contents, uint32_t offset)
{
    if (!contents->has_strings)
        pdb_file_read(contents->file, contents->file->strings_stream, &contents->strings);
    contents->has_strings = true;
    struct cursor string =
        cursor_from(buffer_bytes(&contents->strings), (uint64_t)offset + STRINGS_HEADER_SIZE);
    string.left = minimum(string.left, MAX_STRING_SIZE);
    return cursor_string(&string);
}
