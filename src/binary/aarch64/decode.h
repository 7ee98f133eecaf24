// What recording needs to know of A64 instructions. The few fields are at fixed bit positions, so
// recording loads no disassembler.
#pragma once

#include "binary/architecture.h"

#define INSTRUCTION_SIZE 4
#define NOP 0xd503201f

static inline uint32_t field(uint32_t word, unsigned lowest_bit, unsigned width)
{
    return word >> lowest_bit & ((1U << width) - 1);
}

static inline int64_t signed_field(uint32_t word, unsigned lowest_bit, unsigned width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return (field(word, lowest_bit, width) ^ sign) - sign;
}

// movz, without a shift.
static inline bool is_move_of_constant(uint32_t word)
{
    return (word & 0x7fe00000) == 0x52800000;
}

// False if the window has no whole instruction there.
static inline bool fetch(struct code_window code, file_address address, uint32_t *ret)
{
    uint64_t offset = address - code.start;
    if (offset >= code.bytes.size || code.bytes.size - offset < INSTRUCTION_SIZE)
        return false;
    memcpy(ret, code.bytes.data + offset, INSTRUCTION_SIZE);
    return true;
}

enum flow_kind {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_CONDITIONAL,
    FLOW_RETURN,
    FLOW_TRAP,
};

// Where an instruction leads.
struct flow {
    enum flow_kind kind;
    bool is_direct;
    file_address target; // For a direct branch.
    unsigned through;    // For an indirect branch, the register that holds the target.
};

struct flow aarch64_flow(uint32_t word, file_address address);
