// Gives modules, functions and frames their ids, and writes each to the trace when it is first
// seen. That is why a recording that is killed still has its names.
#pragma once

#include "base/id_map.h"
#include "binary/symbol_table.h"
#include "trace_writer/circular/circular.h"

// To initialise, zero the struct and set `writer`.
struct definitions {
    struct trace_writer *writer;
    struct circular *circular; // The circular trace that gets the rows, or NULL.
    uint32_t module_count, function_count, frame_count;
    // Symbols of generated code. They are kept, since `functions` may refer to them.
    size_t replaced_symbols;
    struct id_map functions;
};

void definitions_deinit(struct definitions *definitions);

// These return the id, and ignore the one in the row.
uint32_t define_module(struct definitions *definitions, struct trace_module module);
// Like define_module. `key` tells the module from others with its path and build ID, in any
// generation.
uint32_t define_keyed_module(struct definitions *definitions, struct trace_module module,
                             uint64_t key);
uint32_t define_frame(struct definitions *definitions, struct trace_frame frame);
// The id of `symbol`, or 0 for NULL. `address` is the function's own, as the trace is to have it.
uint32_t define_function(struct definitions *definitions, uint32_t module,
                         const struct symbol *symbol, uint64_t address,
                         struct language_marks *marks);
// A new function that has a name but no code.
uint32_t define_label(struct definitions *definitions, uint32_t module, const char *name);
