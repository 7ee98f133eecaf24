// Functions by address. Fill it from any number of places, finish it, then look things up.
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "binary/address.h"
#include "binary/demangle/language_marks.h"

enum symbol_binding {
    BINDING_GLOBAL,
    BINDING_WEAK,
    BINDING_LOCAL,
    BINDING_MARKER, // Marks a region; a name of last resort.
};

struct symbol {
    file_address address;
    const char *name; // As the linker has it; NULL if only the bounds are known.
    uint32_t size;
    uint8_t binding;
    bool size_is_limit; // The real size is unknown, and `size` is an upper bound.
    bool is_resolver;   // An ifunc resolver: it returns the function to call.
};

struct symbol_list VECTOR_OF(struct symbol);

// A zeroed table is empty.
struct symbol_table {
    VECTOR(struct symbol) symbols;
    VECTOR(struct symbol) aliases; // Symbols that lost to another at their address, in order.
    // Where to start searching: for each stretch of 2^shift bytes, how many symbols lie before it.
    struct id_vector index;
    unsigned shift;
    struct arena names; // For names that nothing else keeps alive.
    struct language_marks marks;
};

void symbol_table_deinit(struct symbol_table *table);
// Sorts, keeps the best name of each address, and settles unknown sizes.
void symbol_table_finish(struct symbol_table *table);
// The symbol that covers `address`: never merely the nearest one below it.
const struct symbol *symbol_table_find(const struct symbol_table *table, file_address address);
// Appends the other names of a function that `symbol_table_find` gave.
void symbol_table_add_aliases(const struct symbol_table *table, const struct symbol *symbol,
                              struct text_vector *names);
