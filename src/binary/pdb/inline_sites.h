// The calls that were inlined into one function.
//
// Each is a record inside that of its caller, with a little program of "binary annotations" that
// steps through its code and its lines. Code that it has from a further call is at that call's
// line.
#pragma once

#include "binary/pdb/unit.h"

#define PDB_MAX_INLINE_DEPTH 1000

struct inlined_run {
    uint64_t key; // Its depth, and below that its offset in the function.
    uint32_t size;
    uint32_t callee; // An id for pdb/ids.h.
    struct pdb_position position;
};

// A zeroed one is empty.
struct inline_sites {
    const struct pdb_function *function;
    VECTOR(struct inlined_run) runs;
};

// Does nothing if it has that function's already. The unit has read its lines.
void inline_sites_read(struct inline_sites *sites, const struct pdb_unit *unit,
                       const struct pdb_function *function);
// Depth 0 is a call that the function itself makes. NULL if `address` is in no call so deep. Either
// way, it lowers `*end` to where the answer stops holding.
const struct inlined_run *inline_sites_find(const struct inline_sites *sites, unsigned depth,
                                            linked_address address, linked_address *end);
