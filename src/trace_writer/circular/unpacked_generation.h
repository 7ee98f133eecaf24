// The rows of a generation, by id, as a `generation_merger` reads them.
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "trace/rows.h"

// In these structs, `merged` is the id in the new trace, or 0 until it has been copied.

struct unpacked_module {
    struct trace_module row;
    uint64_t key;
    uint32_t merged;
};

struct unpacked_function {
    struct trace_function row;
    uint32_t merged;
};

struct unpacked_frame {
    struct trace_frame row;
    uint32_t merged;
};

struct unpacked_stack {
    uint32_t parent, frame, merged;
};

// A zeroed struct is empty. All vectors but `handlers` are indexed by id.
struct unpacked_generation {
    VECTOR(struct unpacked_module) modules;
    VECTOR(struct unpacked_function) functions;
    VECTOR(struct unpacked_frame) frames;
    VECTOR(struct unpacked_stack) stacks;
    VECTOR(struct trace_handler) handlers;
    struct arena arena;
};

// Leaves the generation empty, and ready for use.
void unpacked_generation_deinit(struct unpacked_generation *generation);
// Copies the row and its strings. A row replaces an earlier one with the same id.
void unpacked_generation_add(struct unpacked_generation *generation, uint32_t table,
                             const union trace_row *given);
