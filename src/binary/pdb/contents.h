// A PDB, and the parts of it that have been read so far.
#pragma once

#include "binary/pdb/globals.h"
#include "binary/pdb/ids.h"
#include "binary/pdb/unit.h"

// Zeroed, with its file set, it is ready for use.
struct pdb_contents {
    struct pdb_file *file; // Borrowed.
    VECTOR(struct pdb_unit *) units;
    bool has_globals, has_strings;
    struct pdb_globals globals;
    struct buffer strings;
    struct pdb_ids ids;
};

void pdb_contents_deinit(struct pdb_contents *contents);
// The unit that gave the image that address, or NULL.
struct pdb_unit *pdb_contents_unit(struct pdb_contents *contents, linked_address address);
const struct pdb_globals *pdb_contents_globals(struct pdb_contents *contents);
// From the table that has the paths of source files. Empty if there is none at that offset.
const char *pdb_contents_string(struct pdb_contents *contents, uint32_t offset);
