// Copies stacks from generations into one trace, with the frames, functions and modules that they
// need. What several generations define is written once. A whole trace can be a generation too.
//
// An id without a definition, as in a damaged trace, becomes one that has none in the new trace.
#pragma once

#include "trace_writer/circular/generation.h"
#include "trace_writer/circular/unpacked_generation.h"
#include "trace_writer/stack_tree.h"

// To initialise, zero the struct and set `tree`. Rows go to the tree's writer, with ids from 1.
struct generation_merger {
    struct stack_tree *tree;
    struct id_map modules, functions, frames; // Each map's count is its highest id.
    struct module_keys module_keys;
    VECTOR(uint64_t) module_flags; // By new id: the union of the merged rows' flags.
    struct id_map unnamed;         // JIT frames that have no function, by module and address.
    struct unpacked_generation source;
    struct id_vector path;
    struct chunk_packer packer;
};

void generation_merger_deinit(struct generation_merger *merger);

// Makes `generation` the source for the functions below. It may be freed afterwards.
void generation_merger_open(struct generation_merger *merger, const struct generation *generation);
// Opens a generation that is unpacked already, and takes its rows over.
void generation_merger_take(struct generation_merger *merger, struct unpacked_generation *rows,
                            const struct module_keys *keys);
// Adds a row to the open generation. If it replaces a row that has been copied, the copy is
// rewritten. The caller checks that the id is plausible, and that a stack's parent has a lower id.
void generation_merger_add(struct generation_merger *merger, uint32_t table, union trace_row row);
void generation_merger_key_module(struct generation_merger *merger, uint64_t module, uint64_t key);
// Each function returns the id in the new trace, and 0 for 0.
uint32_t generation_merger_copy_module(struct generation_merger *merger, uint64_t id);
uint32_t generation_merger_copy_function(struct generation_merger *merger, uint64_t id);
uint32_t generation_merger_copy_frame(struct generation_merger *merger, uint64_t id);
// Returns a frame's id in the new trace, or 0 if it has not been copied.
uint32_t generation_merger_find_frame(const struct generation_merger *merger, uint64_t id);
// A `stack_renumberer` whose context is the merger. Returns 0 for 0.
uint32_t generation_merger_copy(void *context, uint32_t stack);
// Copies what no stack may lead to: handlers, the kernel's modules, and the names that generated
// code got only after earlier generations had ended.
void generation_merger_copy_rest(struct generation_merger *merger);
