// The instructions of one function.
#pragma once

#include "binary/binary.h"

struct function_steps {
    struct address_range range;
    VECTOR(struct machine_step) steps; // In order. Empty if the code cannot be followed.
    bool loops_to_start;
    file_address first_label; // The lowest jump target after the start, or else the end.
};

// A breakpoint in the wrong place would corrupt the program. So this rejects code that has data
// among its instructions, or a jump into the middle of one.
void function_steps_init(struct function_steps *code, struct binary *binary, file_address address,
                         uint32_t size);
void function_steps_deinit(struct function_steps *code);

static inline bool function_steps_has(const struct function_steps *code, file_address address)
{
    return address >= code->range.start && address < code->range.end;
}
