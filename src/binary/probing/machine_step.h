// What the placing of probes needs to know of one instruction.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "binary/address.h"

enum step_flow {
    STEP_GOES_ON,
    STEP_CALLS,
    STEP_JUMPS,
    STEP_BRANCHES, // On a condition.
    STEP_RETURNS,
    STEP_TRAPS,
};

enum probe_cost {
    PROBE_EMULATED,
    PROBE_STEPPED, // The kernel runs a copy of the instruction, and takes a second trap.
    PROBE_IMPOSSIBLE,
};

struct machine_step {
    file_address address;
    file_address target; // The target of a direct call or jump; otherwise 0.
    file_address taken;  // An address that the instruction puts into a register, or 0.
    uint8_t size, flow, cost;
    bool is_from_table; // An indirect jump that is shaped like that of a switch.
    file_address table; // The address of that jump table, if the instruction has it; otherwise 0.
    // The instruction can take long, or fault: it repeats, divides, enters the kernel or follows a
    // pointer.
    bool may_be_slow;
    bool changes_arguments; // The instruction may write an argument register.
    // The instruction sets the stack pointer to something other than the stack or frame pointer
    // plus a constant.
    bool leaves_stack;
    bool has_stack_change;
    int32_t stack_growth; // With `has_stack_change`.
    // The instruction reads memory at `frame_offset` from the stack pointer or the frame pointer.
    bool reads_frame;
    uint8_t frame_register; // By DWARF number.
    int32_t frame_offset;
};
