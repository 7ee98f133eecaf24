// What a trace already defines, for those who add to it. Vectors are indexed by id, and reach past
// every id that the trace uses, so the next free one is their count. An undefined slot has id 0.
#pragma once

#include "base/arena.h"
#include "base/id_map.h"
#include "trace/reader.h"

struct inventory_frame {
    struct trace_frame row;
    uint64_t samples; // That it is the leaf of.
};

struct inventory_file {
    struct trace_file row; // Without its text.
    bool has_text;
    bool has_code;            // Stored code comes from it,
    uint64_t module, address; // such as this.
};

// A zeroed one is empty.
struct inventory {
    VECTOR(struct trace_module) modules;
    VECTOR(struct trace_function) functions;
    VECTOR(struct inventory_frame) frames;
    VECTOR(struct id_vector) module_frames; // By module: the ids of its frames.
    VECTOR(struct inventory_file) files;
    struct id_map code;            // Non-zero for the (module, address) of each stored function.
    struct id_map function_starts; // The same, for each function that has a name.
    uint64_t samples;              // Without idle ones.
    struct arena arena;
};

void inventory_read(struct inventory *inventory, struct trace_reader *reader);
void inventory_deinit(struct inventory *inventory);
