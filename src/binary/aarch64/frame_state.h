// What a run of instructions does to the registers and the stack, in terms of the registers as they
// were when it began. Only what prologues and epilogues are made of is modelled; any other
// instruction makes its result unknown.
#pragma once

#include "binary/aarch64/aarch64.h"

#define MAX_STORES 16

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_CONSTANT, // `offset`
    VALUE_SUM,      // `base` + `offset`
    VALUE_LOADED,   // What was in memory at `base` + `offset`.
};

struct frame_value {
    uint8_t kind, base;
    int32_t offset;
};

struct frame_state {
    struct frame_value registers[AARCH64_REGISTER_COUNT];
    // Where the instructions have saved the caller's registers.
    struct frame_store {
        struct frame_value place, value;
    } stores[MAX_STORES];
    size_t store_count;
};

void frame_state_init(struct frame_state *state);
// Applies an instruction that does not branch.
void frame_state_execute(struct frame_state *state, uint32_t word);
// Applies a function call.
void frame_state_call(struct frame_state *state);

// Whether `value` is what register `number` held at the start.
static inline bool frame_value_is_original(struct frame_value value, unsigned number)
{
    return value.kind == VALUE_SUM && value.base == number && !value.offset;
}
