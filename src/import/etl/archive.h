// An .etl.zip: the files of a recording, and often PDBs.
//
// No name in an archive ever becomes a path. Recordings go to files without a name, and symbols to
// a private folder, under names that are built from the modules that want them.
#pragma once

#include "base/arena.h"
#include "import/etl/import.h"
#include "trace/rows.h"

struct etl_archive;

bool is_zip(struct bytes start);
// The most that an input of this size may expand to.
uint64_t max_expansion(uint64_t size);

// `fd` stays the caller's.
MUST_CHECK struct error *etl_archive_open(int fd, struct etl_archive **ret);
// Closes the recordings, and removes the symbols.
void etl_archive_destroy(struct etl_archive *archive);
DEFINE_DESTROYP(etl_archive)

struct etl_inputs VECTOR_OF(struct etl_input);

// Appends the archive's .etl files, which stay valid as long as the archive. A damaged file is kept
// as far as it could be read, and adds a sentence to `notes`.
MUST_CHECK struct error *etl_archive_unpack_recordings(struct etl_archive *archive,
                                                       struct etl_inputs *ret,
                                                       struct text_vector *notes);
// Unpacks the candidates for the module's PDB and image file, and adds any new symbol stores to
// `stores`.
MUST_CHECK struct error *etl_archive_unpack_symbols(struct etl_archive *archive,
                                                    const struct trace_module *module,
                                                    struct text_vector *stores);
