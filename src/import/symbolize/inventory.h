// What a trace already holds, for those who add to it. The model's vectors reach past every id that
// the trace uses, so the next free one is their count.
#pragma once

#include "base/id_map.h"
#include "model/model.h"

struct file_use {
    bool has_code;            // Stored code comes from the file,
    uint64_t module, address; // such as this.
};

// A zeroed inventory is empty.
struct inventory {
    struct model *model;             // Borrowed, from `model_create_bare`.
    uint64_t *frame_samples;         // By frame: how many samples it is the leaf of.
    struct id_vector *module_frames; // By module: the ids of its frames, except labels.
    VECTOR(struct file_use) files;   // By id.
    struct id_map code;              // Non-zero for the (module, address) of each stored function.
    struct id_map function_starts;   // Non-zero for the (module, address) of each named function.
    VECTOR(struct model_stack) stacks;
    uint64_t samples; // Without idle ones.
};

void inventory_read(struct inventory *inventory, struct model *model);
void inventory_deinit(struct inventory *inventory);
