// The symbols that a PDB has for the whole image. They are all that a stripped PDB has.
#pragma once

#include "base/arena.h"
#include "base/id_map.h"
#include "binary/pdb/file.h"

// A public symbol has no size, so it ends where the next one starts, or else with its section.
struct pdb_public {
    struct linked_range range;
    const char *name; // C++ names are mangled. C names have lost their decoration.
};

struct pdb_publics {
    const struct pdb_public *items;
    size_t count;
};

// A zeroed struct is empty.
struct pdb_globals {
    VECTOR(struct pdb_public) publics; // Code symbols, sorted by address.
    struct id_map name_counts;         // How many of the units' functions have a name, by its hash.
    struct arena names;
};

void pdb_globals_init(struct pdb_globals *globals, struct pdb_file *file);
void pdb_globals_deinit(struct pdb_globals *globals);
// Returns the public symbols that cover the address, which share one start. The best name is first.
struct pdb_publics pdb_globals_find(const struct pdb_globals *globals, linked_address address);
// Whether the units have several functions of that name.
bool pdb_globals_is_overloaded(const struct pdb_globals *globals, const char *name);
