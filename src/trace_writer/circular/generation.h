// The modules, functions, frames, stacks and handlers of one stretch of a circular recording.
//
// The set of distinct stacks can grow without limit, so a recording starts a new generation now and
// then. A generation is dropped with the last chunk that refers to it, and a save merges those that
// are left.
#pragma once

#include "trace_writer/definition_store.h"

// By module id: a key that distinguishes modules with the same path and build ID, or 0.
struct module_keys VECTOR_OF(uint64_t);

struct generation {
    uint64_t number;
    struct stored_chunks chunks;
    struct module_keys module_keys;
    size_t holders; // How many of the ring's chunks belong to this generation.
};

static inline void generation_deinit(struct generation *generation)
{
    stored_chunks_deinit(&generation->chunks);
    vector_deinit(&generation->module_keys);
}
