// One object file's part of a PDB: its functions, including static ones, and their lines.
#pragma once

#include "base/id_map.h"
#include "binary/pdb/file.h"

// A function, or a part that the compiler has moved away from one.
struct pdb_function {
    struct linked_range range;
    const char *name; // With its scopes, but without parameters.
    linked_address entry;
    bool is_global;
    struct bytes scope; // The records inside it.
};

struct pdb_position {
    uint32_t file; // Its offset among the unit's files.
    uint32_t line; // 0 if the code has none.
};

// A line applies up to the start of the next.
struct pdb_line {
    linked_address start;
    struct pdb_position position;
    uint32_t order; // Among lines at one address, the highest order wins.
};

// A zeroed unit is empty.
struct pdb_unit {
    struct buffer stream;
    VECTOR(struct pdb_function) functions;

    struct bytes subsections;
    bool has_read_lines; // pdb_unit_read_lines has filled in the members below.
    struct bytes files;
    VECTOR(struct pdb_line) lines; // Inlined code has the line of its outermost call.
    VECTOR(struct pdb_position) inlinee_starts;
    struct id_map inlinee_numbers; // From a function's id to its index in `inlinee_starts`, plus 1.
};

void pdb_unit_init(struct pdb_unit *unit, struct pdb_file *file, uint32_t index);
void pdb_unit_deinit(struct pdb_unit *unit);
// Returns NULL if no function covers `address`. `*ret_gap` is then the gap between its neighbours.
const struct pdb_function *pdb_unit_function(const struct pdb_unit *unit, linked_address address,
                                             struct linked_range *ret_gap);

// Call this before the next two functions. Repeated calls do nothing.
void pdb_unit_read_lines(struct pdb_unit *unit, const struct pdb_layout *layout);
// Lowers `*end` to where the position stops holding.
struct pdb_position pdb_unit_position(const struct pdb_unit *unit, linked_address address,
                                      linked_address *end);
// Where a function that was inlined into the unit starts. False if the unit does not say.
bool pdb_unit_inlinee_start(const struct pdb_unit *unit, uint32_t id, struct pdb_position *ret);
