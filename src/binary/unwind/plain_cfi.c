#include "binary/unwind/plain_cfi.h"

#include <dwarf.h>

#define MAX_REMEMBERED 4
// Above any architecture's register numbers. libdw would allocate a row that long.
#define MAX_REGISTER_NUMBER 4096
#define OPERAND_MASK 0x3f

struct row {
    uint64_t cfa_register;
    int64_t cfa_offset;
    uint64_t saved; // A bit for each register.
    int32_t offsets[MAX_REGISTERS];
};

struct program {
    const Dwarf_CIE *cie;
    struct cursor code;
    file_address location;
    struct row row, initial, remembered[MAX_REMEMBERED];
    size_t depth;
    enum plain_result result;
};

static uint64_t read_register(struct program *program)
{
    uint64_t number = cursor_varint(&program->code);
    if (number > MAX_REGISTER_NUMBER)
        program->result = PLAIN_INVALID;
    return number;
}

// Registers beyond those that we track, such as vector ones, do not matter to unwinding.
static void save(struct program *program, uint64_t number, uint64_t factored)
{
    int64_t offset = (int64_t)(factored * (uint64_t)program->cie->data_alignment_factor);
    if (number >= MAX_REGISTERS)
        return;
    if (offset != (int32_t)offset)
        program->result = PLAIN_NOT_PLAIN;
    program->row.saved |= UINT64_C(1) << number;
    program->row.offsets[number] = (int32_t)offset;
}

static void restore(struct program *program, uint64_t number)
{
    if (number >= MAX_REGISTERS)
        return;
    uint64_t bit = UINT64_C(1) << number;
    program->row.saved = (program->row.saved & ~bit) | (program->initial.saved & bit);
    program->row.offsets[number] = program->initial.offsets[number];
}

static void advance(struct program *program, uint64_t factored)
{
    program->location += factored * program->cie->code_alignment_factor;
}

static void execute(struct program *program, unsigned opcode)
{
    struct cursor *code = &program->code;
    uint64_t number;
    switch (opcode) {
    case DW_CFA_advance_loc ... DW_CFA_advance_loc + OPERAND_MASK:
        advance(program, opcode & OPERAND_MASK);
        break;
    case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
        advance(program, cursor_integer(code, (size_t)1 << (opcode - DW_CFA_advance_loc1)));
        break;
    case DW_CFA_offset ... DW_CFA_offset + OPERAND_MASK:
        save(program, opcode & OPERAND_MASK, cursor_varint(code));
        break;
    case DW_CFA_offset_extended:
        number = read_register(program);
        save(program, number, cursor_varint(code));
        break;
    case DW_CFA_restore ... DW_CFA_restore + OPERAND_MASK:
        restore(program, opcode & OPERAND_MASK);
        break;
    case DW_CFA_restore_extended:
        restore(program, read_register(program));
        break;
    case DW_CFA_def_cfa:
        program->row.cfa_register = read_register(program);
        program->row.cfa_offset = (int64_t)cursor_varint(code);
        break;
    case DW_CFA_def_cfa_register:
        program->row.cfa_register = read_register(program);
        break;
    case DW_CFA_def_cfa_offset:
        program->row.cfa_offset = (int64_t)cursor_varint(code);
        break;
    case DW_CFA_remember_state:
        if (program->depth == MAX_REMEMBERED)
            program->result = PLAIN_NOT_PLAIN;
        else
            program->remembered[program->depth++] = program->row;
        break;
    case DW_CFA_restore_state:
        if (!program->depth)
            program->result = PLAIN_INVALID;
        else
            program->row = program->remembered[--program->depth];
        break;
    case DW_CFA_GNU_args_size:
        cursor_varint(code);
        break;
    case DW_CFA_AARCH64_negate_ra_state: // A walk strips every return address, signed or not.
    case DW_CFA_nop:
        break;
    case DW_CFA_undefined ... DW_CFA_register:
    case DW_CFA_expression ... DW_CFA_def_cfa_sf:
    case DW_CFA_val_offset ... DW_CFA_val_expression:
        program->result = PLAIN_NOT_PLAIN;
        read_register(program);
        break;
    default:
        program->result = PLAIN_NOT_PLAIN;
    }
}

static void run(struct program *program, struct bytes instructions, file_address address)
{
    program->code = cursor_over(instructions);
    while (program->code.left && program->location <= address && program->result == PLAIN_DECODED)
        execute(program, (unsigned)cursor_integer(&program->code, 1));
    if (program->code.overrun)
        program->result = PLAIN_INVALID;
}

enum plain_result plain_cfi_decode(const struct architecture *architecture,
                                   const struct eh_frame_entry *entry, file_address address,
                                   struct unwind_rule *ret)
{
    const Dwarf_CIE *cie = entry->cie;
    if (cie->return_address_register != architecture->return_address ||
        strchr(cie->augmentation, 'S'))
        return PLAIN_NOT_PLAIN;
    struct program program = {cie, .location = entry->range.start, .row.cfa_register = UINT64_MAX};
    run(&program,
        (struct bytes){cie->initial_instructions,
                       (size_t)(cie->initial_instructions_end - cie->initial_instructions)},
        address);
    program.initial = program.row;
    run(&program, entry->instructions, address);
    if (program.result != PLAIN_DECODED)
        return program.result;

    const struct row *row = &program.row;
    if (row->cfa_register >= architecture->register_count ||
        row->cfa_offset != (int32_t)row->cfa_offset ||
        row->saved >> architecture->stack_pointer & 1)
        return PLAIN_NOT_PLAIN;
    *ret = (struct unwind_rule){.kind = RULE_OFFSETS,
                                .cfa_register = (uint8_t)row->cfa_register,
                                .cfa_offset = (int32_t)row->cfa_offset};
    for (unsigned number = 0; number < architecture->register_count; number++)
        if (row->saved >> number & 1 &&
            !unwind_rule_add_saved(ret, number, row->offsets[number], architecture->word_size))
            return PLAIN_NOT_PLAIN;
    return PLAIN_DECODED;
}

bool plain_cfi_is_coarse(const struct eh_frame_entry *entry)
{
    struct program program = {entry->cie, cursor_over(entry->instructions)};
    size_t frame_changes = 0;
    file_address last_change = 0;
    while (program.code.left && program.result == PLAIN_DECODED && frame_changes < 2) {
        struct row before = program.row;
        execute(&program, (unsigned)cursor_integer(&program.code, 1));
        if (program.row.cfa_offset != before.cfa_offset || program.row.saved != before.saved) {
            frame_changes += program.location != last_change;
            last_change = program.location;
        }
    }
    return frame_changes == 1;
}
