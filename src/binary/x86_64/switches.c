// Finds the instructions that give the stack pointer a value from elsewhere.
#include "binary/x86_64/path.h"

#define MAX_INSTRUCTIONS 256

// Where a register's value has come from, since the start.
struct origin {
    enum switch_source source;
    bool is_first_stack; // A copy of the initial stack pointer.
    int32_t place;
};

static struct origin origin_of(const struct origin *origins, bool has_moved,
                               const struct decoded *instruction)
{
    const ZydisDecodedOperand *source = &instruction->operands[1];
    if (instruction->info.mnemonic != ZYDIS_MNEMONIC_MOV)
        return (struct origin){SWITCH_FROM_ELSEWHERE};
    if (x86_register_number(source) >= 0)
        return origins[x86_register_number(source)];
    if (source->type == ZYDIS_OPERAND_TYPE_MEMORY && source->mem.base == ZYDIS_REGISTER_RSP &&
        source->mem.index == ZYDIS_REGISTER_NONE && !has_moved)
        return (struct origin){SWITCH_FROM_SLOT, .place = (int32_t)source->mem.disp.value};
    return (struct origin){SWITCH_FROM_ELSEWHERE};
}

struct stack_switches x86_64_find_switches(struct code_window code, file_address address)
{
    struct origin origins[X86_REGISTER_COUNT];
    for (int number = 0; number < X86_REGISTER_COUNT; number++)
        origins[number] = (struct origin){SWITCH_FROM_REGISTER, number == X86_RSP, number};
    struct stack_switches found = {0};
    struct decoded instruction;
    bool has_moved = false;
    for (int i = 0; i < MAX_INSTRUCTIONS && decode_in(CODE_64_BIT, code, address, &instruction);
         i++) {
        ZydisMnemonic mnemonic = instruction.info.mnemonic;
        address += instruction.info.length;
        if (mnemonic == ZYDIS_MNEMONIC_RET || mnemonic == ZYDIS_MNEMONIC_INT3 ||
            (mnemonic == ZYDIS_MNEMONIC_JMP &&
             !decoded_address(&instruction, ZYDIS_OPERAND_TYPE_IMMEDIATE, &address)))
            break;
        int target = instruction.info.operand_count &&
                             instruction.operands->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE
                         ? x86_register_number(instruction.operands)
                         : -1;
        struct origin origin = origin_of(origins, has_moved, &instruction);
        has_moved |= target == X86_RSP;
        if (target < 0 || (target == X86_RSP && mnemonic != ZYDIS_MNEMONIC_MOV))
            continue;
        origins[target] = origin;
        if (target == X86_RSP)
            found = origin.is_first_stack
                        ? (struct stack_switches){0}
                        : (struct stack_switches){found.count + 1, origin.source, origin.place};
    }
    return found;
}
