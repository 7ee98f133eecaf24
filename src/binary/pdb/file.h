// A PDB: what identifies it, and the index that leads from an address to the unit that describes
// it.
//
// A unit is one object file's share, which Microsoft calls a module. Opening a PDB reads only the
// index. A unit's stream is read when an address falls in it, so a large PDB costs little more than
// its public names.
#pragma once

#include "binary/pdb/container.h"
#include "binary/pdb/layout.h"
#include "binary/pe/identity.h"

enum pdb_stream {
    PDB_STREAM_INFO = 1,
    PDB_STREAM_TYPES = 2,
    PDB_STREAM_INDEX = 3, // Microsoft's DBI.
    PDB_STREAM_IDS = 4,
    PDB_NO_STREAM = 0xffff,
};

struct pdb_unit_header {
    uint32_t stream, symbols_size, old_lines_size, lines_size;
};

// The range that one unit contributed to a section.
struct pdb_contribution {
    struct linked_range range;
    uint32_t unit;
};

struct pdb_file {
    int fd;
    struct pdb_container container;
    struct pdb_id id;
    unsigned elf_machine; // 0 if the PDB does not say.
    bool has_lines;
    bool is_damaged; // A stream has turned out to be unreadable.
    uint32_t globals_stream, strings_stream;
    struct pdb_layout layout;
    VECTOR(struct pdb_unit_header) units;
    VECTOR(struct pdb_contribution) contributions;
};

// Takes over `fd`. Fails if the identity has a build ID and the PDB's differs. An error's message
// completes a sentence that starts with the file's name, such as "is not a PDB".
MUST_CHECK struct error *pdb_file_create(int fd, const struct pe_identity *identity,
                                         struct pdb_file **ret);
void pdb_file_destroy(struct pdb_file *file);
DEFINE_DESTROYP(pdb_file)

// Replaces `ret`, which is empty if the stream is missing or cannot be read.
struct bytes pdb_file_read(struct pdb_file *file, uint32_t stream, struct buffer *ret);
// NULL if no unit has that address.
const struct pdb_contribution *pdb_file_contribution(const struct pdb_file *file,
                                                     linked_address address);
