#include "binary/x86_64/path.h"

#define NOP 0x90
#define PUSH_REGISTER 0x50

static enum step_flow flow_of(const ZydisDecodedInstruction *info)
{
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return STEP_CALLS;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return STEP_JUMPS;
    case ZYDIS_CATEGORY_COND_BR:
        return STEP_BRANCHES;
    case ZYDIS_CATEGORY_RET:
        return STEP_RETURNS;
    default:
        return info->mnemonic == ZYDIS_MNEMONIC_UD2 || info->mnemonic == ZYDIS_MNEMONIC_INT3 ||
                       info->mnemonic == ZYDIS_MNEMONIC_HLT
                   ? STEP_TRAPS
                   : STEP_GOES_ON;
    }
}

// The kernel refuses some prefixes, and takes some vector instructions for branches.
static bool is_refused(const ZydisDecodedInstruction *info)
{
    for (size_t i = 0; i < info->raw.prefix_count; i++)
        if (strchr("\x26\x2e\x36\x3e\xf0", info->raw.prefixes[i].value))
            return true;
    return info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
           info->meta.category == ZYDIS_CATEGORY_SYSCALL ||
           info->meta.category == ZYDIS_CATEGORY_INTERRUPT ||
           info->meta.category == ZYDIS_CATEGORY_SYSTEM;
}

static bool is_slow_kind(const ZydisDecodedInstruction *info)
{
    ZydisInstructionCategory category = info->meta.category;
    return category == ZYDIS_CATEGORY_STRINGOP || category == ZYDIS_CATEGORY_SYSCALL ||
           category == ZYDIS_CATEGORY_INTERRUPT || category == ZYDIS_CATEGORY_SYSTEM ||
           category == ZYDIS_CATEGORY_RDRAND || category == ZYDIS_CATEGORY_RDSEED ||
           category == ZYDIS_CATEGORY_IO || info->mnemonic == ZYDIS_MNEMONIC_CPUID ||
           info->mnemonic == ZYDIS_MNEMONIC_DIV || info->mnemonic == ZYDIS_MNEMONIC_IDIV;
}

static enum probe_cost cost_of(const ZydisDecodedInstruction *info, const struct machine_step *step)
{
    if (step->flow == STEP_TRAPS || is_refused(info))
        return PROBE_IMPOSSIBLE;
    bool is_short = info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT &&
                    !(info->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE);
    bool is_emulated = step->target || (is_short && (info->opcode & ~7) == PUSH_REGISTER) ||
                       (is_short && info->opcode == NOP && info->length == 1);
    return is_emulated ? PROBE_EMULATED : PROBE_STEPPED;
}

static void examine_stack_pointer(const struct decoded *instruction, struct machine_step *step)
{
    const ZydisDecodedOperand *source = &instruction->operands[1];
    ZydisMnemonic mnemonic = instruction->info.mnemonic;
    bool adds = (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
                source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    step->has_stack_change = adds;
    if (adds)
        step->stack_growth =
            (int32_t)(mnemonic == ZYDIS_MNEMONIC_SUB ? source->imm.value.s : -source->imm.value.s);
    bool is_from_frame = mnemonic == ZYDIS_MNEMONIC_LEA ? source->mem.base == ZYDIS_REGISTER_RBP
                                                        : x86_register_number(source) == X86_RBP;
    step->leaves_stack = !adds && mnemonic != ZYDIS_MNEMONIC_AND && !is_from_frame;
}

static void examine_operand(const struct decoded *instruction, const ZydisDecodedOperand *operand,
                            struct machine_step *step)
{
    int number = x86_register_number(operand);
    if (number >= 0 && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
        // Go passes arguments in all that C does, and in rax, rbx, r10 and r11.
        step->changes_arguments |= number != X86_RSP && number != X86_RBP && number < 12;
        if (number == X86_RSP && operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
            examine_stack_pointer(instruction, step);
        else if (number == X86_RSP)
            step->has_stack_change = false;
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
        operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
        return;
    ZydisRegister base = operand->mem.base;
    step->may_be_slow |= operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
                         instruction->info.mnemonic != ZYDIS_MNEMONIC_NOP &&
                         (operand->mem.index != ZYDIS_REGISTER_NONE ||
                          (base != ZYDIS_REGISTER_NONE && base != ZYDIS_REGISTER_RIP &&
                           base != ZYDIS_REGISTER_RSP && base != ZYDIS_REGISTER_RBP));
    if (base == ZYDIS_REGISTER_RIP && instruction->info.mnemonic == ZYDIS_MNEMONIC_LEA)
        step->taken = step->address + step->size + (uint64_t)operand->mem.disp.value;
    step->reads_frame = (base == ZYDIS_REGISTER_RSP || base == ZYDIS_REGISTER_RBP) &&
                        operand->mem.index == ZYDIS_REGISTER_NONE;
    step->frame_register = base == ZYDIS_REGISTER_RSP ? X86_RSP : X86_RBP;
    step->frame_offset = (int32_t)operand->mem.disp.value;
}

// A position-independent switch adds its table's address to an entry, and then jumps.
static bool is_from_table(struct code_window code, const struct decoded *jump)
{
    const ZydisDecodedOperand *operand = jump->operands;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return operand->mem.base == ZYDIS_REGISTER_NONE && operand->mem.scale == 8;
    const size_t size_of_add = 3;
    struct decoded before;
    return jump->info.attributes & ZYDIS_ATTRIB_HAS_NOTRACK ||
           (decode_in(CODE_64_BIT, code, jump->address - size_of_add, &before) &&
            before.info.mnemonic == ZYDIS_MNEMONIC_ADD && before.info.length == size_of_add &&
            x86_register_number(before.operands) == x86_register_number(operand));
}

bool x86_64_examine(struct code_window code, file_address address, struct machine_step *ret)
{
    struct decoded instruction;
    if (!decode_in(CODE_64_BIT, code, address, &instruction))
        return false;
    *ret = (struct machine_step){
        address, .size = instruction.info.length, .flow = flow_of(&instruction.info),
        .may_be_slow = is_slow_kind(&instruction.info), .has_stack_change = true};
    for (size_t i = 0; i < instruction.info.operand_count; i++)
        examine_operand(&instruction, &instruction.operands[i], ret);
    if (instruction.info.mnemonic == ZYDIS_MNEMONIC_PUSH) {
        ret->has_stack_change = true;
        ret->stack_growth = instruction.info.operand_width / 8;
    }
    if (ret->flow == STEP_CALLS || ret->flow == STEP_JUMPS || ret->flow == STEP_BRANCHES) {
        decoded_address(&instruction, ZYDIS_OPERAND_TYPE_IMMEDIATE, &ret->target);
        ret->is_from_table =
            ret->flow == STEP_JUMPS && !ret->target && is_from_table(code, &instruction);
        if (ret->is_from_table && instruction.operands->type == ZYDIS_OPERAND_TYPE_MEMORY)
            ret->table = (file_address)instruction.operands->mem.disp.value;
    }
    ret->cost = cost_of(&instruction.info, ret);
    return true;
}

bool i386_follow(struct code_window code, file_address address, struct machine_step *ret)
{
    struct decoded instruction;
    if (!decode_in(CODE_32_BIT, code, address, &instruction))
        return false;
    *ret = (struct machine_step){address, .size = instruction.info.length,
                                 .flow = flow_of(&instruction.info)};
    if (ret->flow == STEP_CALLS || ret->flow == STEP_JUMPS || ret->flow == STEP_BRANCHES)
        decoded_address(&instruction, ZYDIS_OPERAND_TYPE_IMMEDIATE, &ret->target);
    return true;
}
