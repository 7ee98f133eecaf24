// The names of inlined functions. Each function has a record among a PDB's ids, which points to its
// namespace there, or to its class among the types.
#pragma once

#include "base/string_pool.h"
#include "binary/pdb/file.h"

struct record_stream {
    bool is_read;
    struct buffer bytes;
    uint32_t first_index;
    struct id_vector offsets; // The offset of each record.
};

// A zeroed struct has read nothing yet.
struct pdb_ids {
    struct record_stream ids, types;
    struct string_pool names;
    struct id_map name_numbers; // By id.
};

void pdb_ids_deinit(struct pdb_ids *ids);
// Returns the name with its scopes, which is never empty and lives as long as `ids`.
const char *pdb_ids_function_name(struct pdb_ids *ids, struct pdb_file *file, uint32_t id);
