#include "binary/unwind/cfi.h"

#include <dwarf.h>

#include "base/cleanup.h"

// libdw's view of one row. The expressions point into `scratch`, or into libdw.
struct decoded_row {
    struct general_rule rule;
    Dwarf_Op scratch[MAX_REGISTERS][3];
    bool has_caller;
};

// A register that libdw calls undefined is taken as unchanged: version 0.188 says that of an
// untouched rbx, on which the dynamic loader bases its frames.
static bool read_row(const struct architecture *architecture, Dwarf_Frame *frame,
                     struct decoded_row *row)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0)
        return false;
    row->rule = (struct general_rule){.cfa = {operations, count}};
    row->has_caller = false;
    for (unsigned number = 0; number < architecture->register_count; number++) {
        if (dwarf_frame_register(frame, (int)number, row->scratch[number], &operations, &count))
            return false;
        row->rule.registers[number] = (struct expression){operations, count};
        if (number == architecture->return_address)
            row->has_caller = count || !operations;
    }

    // Hand-written code may keep the return address in another register while it makes a call.
    unsigned column = (unsigned)dwarf_frame_info(frame, NULL, NULL, NULL);
    if (column == architecture->return_address || column >= architecture->register_count)
        return true;
    struct expression *location = &row->rule.registers[architecture->return_address];
    *location = row->rule.registers[column];
    if (!location->count) {
        row->scratch[column][0] = (Dwarf_Op){DW_OP_regx, column};
        *location = (struct expression){row->scratch[column], 1};
    }
    row->has_caller = true;
    return true;
}

// Whether the expression is the CFA plus a constant, as an address or else as a value.
static bool is_cfa_offset(struct expression expression, bool as_value, int64_t *ret)
{
    const Dwarf_Op *operations = expression.operations;
    size_t count = expression.count;
    if (as_value && (!count || operations[--count].atom != DW_OP_stack_value))
        return false;
    if (!count || count > 2 || operations[0].atom != DW_OP_call_frame_cfa)
        return false;
    *ret = count == 2 ? (int64_t)operations[1].number : 0;
    return count == 1 || operations[1].atom == DW_OP_plus_uconst;
}

static bool compact(const struct architecture *architecture, const struct general_rule *general,
                    struct unwind_rule *ret)
{
    const Dwarf_Op *cfa = general->cfa.operations;
    if (general->cfa.count != 1 || cfa->atom != DW_OP_bregx ||
        cfa->number >= architecture->register_count ||
        (int64_t)cfa->number2 != (int32_t)cfa->number2)
        return false;
    ret->kind = RULE_OFFSETS;
    ret->cfa_register = (uint8_t)cfa->number;
    ret->cfa_offset = (int32_t)cfa->number2;

    for (unsigned number = 0; number < architecture->register_count; number++) {
        struct expression location = general->registers[number];
        int64_t offset;
        if (!location.count)
            continue;
        if (number == architecture->stack_pointer) {
            if (!is_cfa_offset(location, true, &offset) || offset)
                return false;
        } else if (!is_cfa_offset(location, false, &offset) ||
                   !unwind_rule_add_saved(ret, number, offset, architecture->word_size)) {
            return false;
        }
    }
    return true;
}

static void keep_expression(struct arena *arena, struct expression *expression)
{
    expression->operations =
        arena_copy(arena, expression->operations, expression->count * sizeof(Dwarf_Op));
}

bool cfi_decode_rule(const struct architecture *architecture, Dwarf_CFI *cfi, file_address address,
                     struct arena *arena, struct unwind_rule *ret)
{
    Dwarf_Frame *found;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &found) != 0)
        return false;
    AUTO_FREE Dwarf_Frame *frame = found;
    struct decoded_row row;
    if (!read_row(architecture, frame, &row))
        return false;

    // The address range that dwarf_frame_info also gives starts too early after
    // DW_CFA_restore_state, so rules are cached by exact address.
    *ret = (struct unwind_rule){.kind = RULE_ROOT};
    dwarf_frame_info(frame, NULL, NULL, &ret->signal_frame);
    if (!row.has_caller || compact(architecture, &row.rule, ret))
        return true;

    struct general_rule *general = arena_copy(arena, &row.rule, sizeof(row.rule));
    keep_expression(arena, &general->cfa);
    for (unsigned number = 0; number < architecture->register_count; number++)
        keep_expression(arena, &general->registers[number]);
    ret->kind = RULE_GENERAL;
    ret->general = general;
    return true;
}
