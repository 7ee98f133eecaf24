// The calls that were inlined into one function.
//
// Each call is a record inside that of its caller, with a little program of "binary annotations"
// that steps through its code and its lines. Code from a nested inlined call has the line of that
// call.
#pragma once

#include "binary/pdb/unit.h"

#define PDB_MAX_INLINE_DEPTH 1000

struct inlined_run {
    uint64_t key; // The depth in the high bits, and the offset in the function below.
    uint32_t size;
    uint32_t callee; // An id for pdb/ids.h.
    struct pdb_position position;
};

// A zeroed struct is empty.
struct inline_sites {
    const struct pdb_function *function;
    VECTOR(struct inlined_run) runs;
};

// Does nothing if `sites` already holds that function's calls. The unit's lines must have been
// read.
void inline_sites_read(struct inline_sites *sites, const struct pdb_unit *unit,
                       const struct pdb_function *function);
// Depth 0 is a call that the function itself makes. NULL if `address` is in no call so deep. Either
// way, it lowers `*end` to where the answer stops holding.
const struct inlined_run *inline_sites_find(const struct inline_sites *sites, unsigned depth,
                                            linked_address address, linked_address *end);
