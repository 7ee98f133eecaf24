// The modules, functions, frames, stacks and handlers of one stretch of a circular recording.
//
// Stacks may keep differing for ever, so a recording starts them afresh now and then. A generation
// is dropped with the last chunk that refers to it, and a save merges those that are left.
#pragma once

#include "trace_writer/definition_store.h"

// By a module's id: what tells it from others of its path and build ID, or 0.
struct module_keys VECTOR_OF(uint64_t);

struct generation {
    uint64_t number;
    struct stored_chunks chunks;
    struct module_keys module_keys;
    size_t holders; // The chunks of the ring that arrived during it.
};

static inline void generation_deinit(struct generation *generation)
{
    stored_chunks_deinit(&generation->chunks);
    vector_deinit(&generation->module_keys);
}
