// A PDB, and the parts of it that have been read so far.
#pragma once

#include "binary/pdb/globals.h"
#include "binary/pdb/ids.h"
#include "binary/pdb/unit.h"

// To initialise, zero the struct and set `file`.
struct pdb_contents {
    struct pdb_file *file; // Borrowed.
    VECTOR(struct pdb_unit *) units;
    bool has_globals, has_strings;
    struct pdb_globals globals;
    struct buffer strings;
    struct pdb_ids ids;
};

void pdb_contents_deinit(struct pdb_contents *contents);
// Returns the unit that contributed `address` to the image, or NULL.
struct pdb_unit *pdb_contents_unit(struct pdb_contents *contents, linked_address address);
const struct pdb_globals *pdb_contents_globals(struct pdb_contents *contents);
// Returns a string from the table of source paths, or "" if there is none at that offset.
const char *pdb_contents_string(struct pdb_contents *contents, uint32_t offset);
