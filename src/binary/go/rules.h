// Unwind rules from Go's tables, which give the size of a function's frame at each instruction.
#pragma once

#include "binary/binary.h"
#include "binary/go/pclntab.h"

struct go_frame {
    struct symbol symbol;
    unsigned flags; // enum go_function_flags
    struct go_runs sizes;
    // The first instruction at which the caller's frame pointer is in the frame, or 0.
    file_address frame_pointer_saved;
};

// Reads the function's prologue from `binary`.
void go_frame_init(struct go_frame *frame, const struct binary *binary,
                   const struct go_table *table, size_t index);
void go_frame_deinit(struct go_frame *frame);
// `arena` keeps the rule's expressions.
bool go_frame_rule(const struct go_frame *frame, const struct architecture *architecture,
                   file_address address, struct arena *arena, struct stated_rule *ret);
