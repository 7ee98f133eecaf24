#include "binary/x86_64/path.h"

#include "base/memory.h"

#define MAX_INSTRUCTIONS 4096

int x86_register_number(const ZydisDecodedOperand *operand)
{
    static const int8_t numbers[] = {X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP,
                                     X86_RSI, X86_RDI, 8,       9,       10,      11,
                                     12,      13,      14,      15};
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return -1;
    ZydisRegister whole =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return -1;
    return numbers[whole - ZYDIS_REGISTER_RAX];
}

static struct stack_value value_of(const struct path *path, ZydisRegister name, int64_t offset)
{
    struct stack_value value = {0};
    bool is_wide = path->width == CODE_64_BIT;
    if (name == (is_wide ? ZYDIS_REGISTER_RSP : ZYDIS_REGISTER_ESP))
        value = path->rsp;
    else if (name == (is_wide ? ZYDIS_REGISTER_RBP : ZYDIS_REGISTER_EBP))
        value = path->rbp;
    value.offset += offset;
    return value;
}

// What an instruction leaves in its first operand.
static struct stack_value result_of(const struct path *path, const struct decoded *instruction)
{
    const ZydisDecodedOperand *target = &instruction->operands[0], *source = target + 1;
    ZydisMnemonic mnemonic = instruction->info.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_MOV && source->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return value_of(path, source->reg.value, 0);
    if (mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.index == ZYDIS_REGISTER_NONE)
        return value_of(path, source->mem.base, source->mem.disp.value);
    if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
        source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return value_of(path, target->reg.value,
                        mnemonic == ZYDIS_MNEMONIC_ADD ? source->imm.value.s
                                                       : -source->imm.value.s);
    return (struct stack_value){0};
}

static void push(struct path *path, int number)
{
    path->rsp.offset -= word_size_of(path->width);
    if (number < 0 || path->pushed & 1U << number)
        return;
    path->pushed |= 1U << number;
    path->first_pushed_to[number] = path->rsp;
}

static void pop(struct path *path, int number)
{
    if (number >= 0 && !(path->pushed & 1U << number))
        path->popped_from[number] = path->rsp;
    path->rsp.offset += word_size_of(path->width);
    if (number == X86_RBP)
        path->rbp.known = false;
    if (number == X86_RSP)
        path->rsp.known = false;
}

// Assembly may save and restore registers with plain moves.
static void track_move(struct path *path, const struct decoded *instruction)
{
    const ZydisDecodedOperand *target = &instruction->operands[0], *source = target + 1;
    if (instruction->info.mnemonic != ZYDIS_MNEMONIC_MOV ||
        target->size != 8 * word_size_of(path->width))
        return;
    int stored = x86_register_number(source), loaded = x86_register_number(target);
    if (target->type == ZYDIS_OPERAND_TYPE_MEMORY && stored >= 0)
        path->stored |= 1U << stored;
    if (source->type == ZYDIS_OPERAND_TYPE_MEMORY && source->mem.index == ZYDIS_REGISTER_NONE &&
        loaded >= 0 && !((path->stored | path->pushed) & 1U << loaded))
        path->loaded_from[loaded] = value_of(path, source->mem.base, source->mem.disp.value);
}

static void track_writes(struct path *path, const struct decoded *instruction)
{
    for (size_t i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        int number = x86_register_number(operand);
        if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
            (number != X86_RSP && number != X86_RBP))
            continue;
        struct stack_value value = i == 0 ? result_of(path, instruction) : (struct stack_value){0};
        *(number == X86_RSP ? &path->rsp : &path->rbp) = value;
    }
}

// Applies one instruction, all but the taken side of a conditional branch.
static enum path_ending execute(struct path *path, const struct decoded *instruction)
{
    int number = instruction->info.operand_count ? x86_register_number(instruction->operands) : -1;
    file_address slot;
    path->address += instruction->info.length;
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_RET:
        return PATH_RETURNS;
    case ZYDIS_MNEMONIC_JMP:
        if (decoded_address(instruction, ZYDIS_OPERAND_TYPE_IMMEDIATE, &path->address))
            return PATH_GOES_ON;
        // Through a fixed slot, it is a tail call; through a register, it may be a switch.
        return decoded_address(instruction, ZYDIS_OPERAND_TYPE_MEMORY, &slot) ? PATH_RETURNS
                                                                              : PATH_JUMPS_AWAY;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2:
        return PATH_DIES;
    case ZYDIS_MNEMONIC_CALL:
        // 32-bit code learns its own address by a call to the next instruction.
        if (decoded_address(instruction, ZYDIS_OPERAND_TYPE_IMMEDIATE, &slot) &&
            slot == path->address && path->width == CODE_32_BIT)
            push(path, -1);
        return PATH_GOES_ON;
    case ZYDIS_MNEMONIC_PUSH:
        push(path, number);
        return PATH_GOES_ON;
    case ZYDIS_MNEMONIC_LEAVE:
        path->rsp = path->rbp;
        pop(path, X86_RBP);
        return PATH_GOES_ON;
    case ZYDIS_MNEMONIC_POP:
        pop(path, number);
        return PATH_GOES_ON;
    default:
        track_move(path, instruction);
        track_writes(path, instruction);
        return PATH_GOES_ON;
    }
}

bool x86_looks_like_new_function(const struct decoded *instruction)
{
    ZydisMnemonic mnemonic = instruction->info.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
           mnemonic == ZYDIS_MNEMONIC_ENDBR32 || mnemonic == ZYDIS_MNEMONIC_PUSH;
}

void path_search_init(struct path_search *search, struct code_window code, bool whole_function)
{
    *search = (struct path_search){code, whole_function, .budget = MAX_INSTRUCTIONS,
                                   .visited = allocate(code.bytes.size + 1, sizeof(bool))};
}

void path_search_deinit(struct path_search *search)
{
    free(search->visited);
}

void path_search_start(struct path_search *search, enum code_width width, file_address address,
                       bool after_call)
{
    memset(search->visited, 0, search->code.bytes.size);
    search->pending[0] = (struct path){width,
                                       address,
                                       .rsp = {true, X86_RSP, 0},
                                       .rbp = {true, X86_RBP, 0},
                                       .after_call = after_call,
                                       .has_called = after_call};
    search->pending_count = 1;
}

enum path_ending path_search_next(struct path_search *search, struct path *ret)
{
    const struct code_window code = search->code;
    *ret = search->pending[--search->pending_count];
    struct decoded instruction;
    while (search->budget && decode_in(ret->width, code, ret->address, &instruction)) {
        bool *visited = &search->visited[ret->address - code.start];
        if (*visited || (ret->after_call && !search->whole_function &&
                         x86_looks_like_new_function(&instruction)))
            break;
        *visited = true;
        search->budget--;
        ret->after_call = instruction.info.mnemonic == ZYDIS_MNEMONIC_CALL;
        ret->has_called |= ret->after_call;
        enum path_ending ending = execute(ret, &instruction);
        if (ending != PATH_GOES_ON)
            return ending;
        if (ret->after_call && ret->address == search->goal)
            return PATH_ARRIVES;
        if (instruction.info.mnemonic == ZYDIS_MNEMONIC_JMP &&
            ret->address - code.start >= code.bytes.size)
            return PATH_JUMPS_AWAY;
        if (instruction.info.meta.category == ZYDIS_CATEGORY_COND_BR &&
            search->pending_count < MAX_PENDING_PATHS) {
            struct path *taken = &search->pending[search->pending_count];
            *taken = *ret;
            search->pending_count +=
                decoded_address(&instruction, ZYDIS_OPERAND_TYPE_IMMEDIATE, &taken->address);
        }
    }
    return PATH_DIES;
}

bool path_make_rule(enum code_width width, unsigned base, int64_t cfa_offset,
                    const struct stack_value *places, struct stack_value cfa,
                    struct unwind_rule *ret)
{
    bool is_wide = width == CODE_64_BIT;
    const struct architecture *architecture = is_wide ? &x86_64_architecture : &i386_architecture;
    unsigned word_size = architecture->word_size;
    if (cfa_offset <= 0 || cfa_offset > INT32_MAX)
        return false;
    *ret = (struct unwind_rule){.kind = RULE_OFFSETS,
                                .cfa_register = (uint8_t)(is_wide ? base : i386_number_of(base)),
                                .cfa_offset = (int32_t)cfa_offset};
    for (unsigned wide = 0; wide <= (is_wide ? X86_R15 : X86_RSP); wide++) {
        unsigned number = is_wide ? wide : i386_number_of(wide);
        if (architecture->callee_saved & 1U << number && places[wide].known &&
            places[wide].base == cfa.base)
            unwind_rule_add_saved(ret, number, places[wide].offset - cfa.offset, word_size);
    }
    return unwind_rule_add_saved(ret, architecture->return_address, -(int64_t)word_size, word_size);
}
