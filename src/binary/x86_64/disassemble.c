#include "base/numbers.h"
#include "binary/x86_64/decode.h"
#include "binary/x86_64/x86_64.h"

static void init_formatter(ZydisFormatter *formatter)
{
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    static const ZydisFormatterProperty paddings[] = {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                                      ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                                      ZYDIS_FORMATTER_PROP_IMM_PADDING};
    for (size_t i = 0; i < ARRAY_COUNT(paddings); i++)
        ZydisFormatterSetProperty(formatter, paddings[i], ZYDIS_PADDING_DISABLED);
}

static bool measure(enum code_width width, struct bytes code, file_address address,
                    struct decoded *decoded, struct instruction *ret)
{
    *ret = (struct instruction){.size = 1, .text = "(bad)"};
    if (!decode_as(width, code, address, decoded))
        return false;
    ret->size = decoded->info.length;
    ret->has_target = decoded_address(decoded, ZYDIS_OPERAND_TYPE_IMMEDIATE, &ret->target);
    return true;
}

void x86_64_decode(struct bytes code, file_address address, struct instruction *ret)
{
    struct decoded decoded;
    measure(CODE_64_BIT, code, address, &decoded, ret);
}

static struct error *disassemble(enum code_width width, struct code_window code,
                                 struct instructions *ret)
{
    ZydisFormatter formatter;
    init_formatter(&formatter);
    for (size_t offset = 0; offset < code.bytes.size; offset += vector_last(ret)->size) {
        struct instruction *instruction = vector_slot(ret, ret->count);
        struct decoded decoded;
        if (measure(width, (struct bytes){code.bytes.data + offset, code.bytes.size - offset},
                    code.start + offset, &decoded, instruction))
            ZydisFormatterFormatInstruction(&formatter, &decoded.info, decoded.operands,
                                            decoded.info.operand_count_visible, instruction->text,
                                            sizeof(instruction->text), decoded.address, NULL);
    }
    return NULL;
}

struct error *x86_64_disassemble(struct code_window code, struct instructions *ret)
{
    return disassemble(CODE_64_BIT, code, ret);
}

void i386_decode(struct bytes code, file_address address, struct instruction *ret)
{
    struct decoded decoded;
    measure(CODE_32_BIT, code, address, &decoded, ret);
}

struct error *i386_disassemble(struct code_window code, struct instructions *ret)
{
    return disassemble(CODE_32_BIT, code, ret);
}

static struct plt_stub plt_stub(enum code_width width, struct code_window code, size_t entry_size)
{
    struct plt_stub stub = {entry_size == 8 ? 8 : 16};
    if (stub.size > code.bytes.size)
        return (struct plt_stub){0};
    code.bytes.size = stub.size;
    struct decoded instruction;
    for (file_address next = code.start; decode_in(width, code, next, &instruction);
         next += instruction.info.length) {
        if (instruction.info.mnemonic != ZYDIS_MNEMONIC_JMP)
            continue;
        const ZydisDecodedOperand *target = instruction.operands;
        stub.is_from_table =
            target->type == ZYDIS_OPERAND_TYPE_MEMORY && target->mem.base == ZYDIS_REGISTER_EBX;
        if (stub.is_from_table)
            stub.slot = (file_address)target->mem.disp.value;
        else if (!decoded_address(&instruction, ZYDIS_OPERAND_TYPE_MEMORY, &stub.slot))
            stub.slot = 0;
        break;
    }
    return stub;
}

struct plt_stub x86_64_plt_stub(struct code_window code, size_t entry_size)
{
    return plt_stub(CODE_64_BIT, code, entry_size);
}

struct plt_stub i386_plt_stub(struct code_window code, size_t entry_size)
{
    return plt_stub(CODE_32_BIT, code, entry_size);
}
