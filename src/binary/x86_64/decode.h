// One decoded x86 instruction.
#pragma once

#include <Zydis/Zydis.h>

#include "binary/architecture.h"

struct decoded {
    file_address address;
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

enum code_width {
    CODE_64_BIT,
    CODE_32_BIT
};

static inline bool decode_as(enum code_width width, struct bytes code, file_address address,
                             struct decoded *ret)
{
    ZydisDecoder decoder;
    if (width == CODE_32_BIT)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ret->address = address;
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, code.data, code.size, &ret->info, ret->operands));
}

static inline bool decode_in(enum code_width width, struct code_window code, file_address address,
                             struct decoded *ret)
{
    uint64_t offset = address - code.start;
    return offset < code.bytes.size &&
           decode_as(width, (struct bytes){code.bytes.data + offset, code.bytes.size - offset},
                     address, ret);
}

static inline int word_size_of(enum code_width width)
{
    return width == CODE_32_BIT ? 4 : 8;
}

// Whether the first operand is of `type` and stands for a fixed address: the target of a direct
// branch for an immediate, or the slot of a jump through memory.
static inline bool decoded_address(const struct decoded *instruction, ZydisOperandType type,
                                   file_address *ret)
{
    return instruction->info.operand_count && instruction->operands[0].type == type &&
           ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction->info, &instruction->operands[0],
                                                 instruction->address, ret));
}
