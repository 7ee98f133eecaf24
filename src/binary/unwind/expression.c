#include "binary/unwind/expression.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define MAX_DEPTH 32
#define MAX_STEPS 256

struct machine {
    uint64_t values[MAX_DEPTH];
    size_t depth;
    bool invalid;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth < MAX_DEPTH)
        machine->values[machine->depth++] = value;
    else
        machine->invalid = true;
}

static uint64_t peek(struct machine *machine, uint64_t index)
{
    if (index < machine->depth)
        return machine->values[machine->depth - 1 - index];
    machine->invalid = true;
    return 0;
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = peek(machine, 0);
    machine->depth -= machine->depth > 0;
    return value;
}

static void push_register(struct machine *machine, const struct registers *registers,
                          uint64_t number, uint64_t offset)
{
    if (number < MAX_REGISTERS)
        push(machine, registers->values[number] + offset);
    else
        machine->invalid = true;
}

static bool apply_binary(unsigned atom, uint64_t a, uint64_t b, uint64_t *ret)
{
    // clang-format off
    switch (atom) {
    case DW_OP_and:   *ret = a & b; break;
    case DW_OP_or:    *ret = a | b; break;
    case DW_OP_xor:   *ret = a ^ b; break;
    case DW_OP_plus:  *ret = a + b; break;
    case DW_OP_minus: *ret = a - b; break;
    case DW_OP_mul:   *ret = a * b; break;
    case DW_OP_shl:   *ret = b < 64 ? a << b : 0; break;
    case DW_OP_shr:   *ret = b < 64 ? a >> b : 0; break;
    case DW_OP_shra:  *ret = (uint64_t)((int64_t)a >> (b < 64 ? b : 63)); break;
    case DW_OP_eq:    *ret = a == b; break;
    case DW_OP_ne:    *ret = a != b; break;
    case DW_OP_lt:    *ret = (int64_t)a < (int64_t)b; break;
    case DW_OP_le:    *ret = (int64_t)a <= (int64_t)b; break;
    case DW_OP_gt:    *ret = (int64_t)a > (int64_t)b; break;
    case DW_OP_ge:    *ret = (int64_t)a >= (int64_t)b; break;
    default:          return false;
    }
    // clang-format on
    return true;
}

// The operations that need nothing but the machine's own stack.
static void compute(struct machine *machine, const Dwarf_Op *operation)
{
    uint64_t top, below;
    switch (operation->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(machine, operation->atom - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(machine, operation->number);
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + operation->number);
        break;
    case DW_OP_neg:
        push(machine, -pop(machine));
        break;
    case DW_OP_not:
        push(machine, ~pop(machine));
        break;
    case DW_OP_dup:
    case DW_OP_over:
        push(machine, peek(machine, operation->atom == DW_OP_over));
        break;
    case DW_OP_pick:
        push(machine, peek(machine, operation->number));
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_swap:
        top = pop(machine);
        below = pop(machine);
        push(machine, top);
        push(machine, below);
        break;
    case DW_OP_nop:
        break;
    default:
        top = pop(machine);
        machine->invalid |= !apply_binary(operation->atom, pop(machine), top, &top);
        push(machine, top);
    }
}

// The index of the operation that a branch goes to; the count, if that is past the last.
static size_t branch_target(struct expression expression, const Dwarf_Op *branch)
{
    const Dwarf_Op *operations = expression.operations;
    const uint64_t branch_size = 3;
    uint64_t offset = branch->offset + branch_size + (uint64_t)(int16_t)branch->number;
    size_t index = 0;
    while (index < expression.count && operations[index].offset != offset)
        index++;
    return index;
}

enum expression_result expression_evaluate(struct expression expression, unsigned word_size,
                                           const struct registers *registers, uint64_t cfa,
                                           const struct stack_copy *stack, uint64_t *ret)
{
    const uint64_t mask = UINT64_MAX >> (64 - 8 * word_size);
    struct machine machine = {0};
    enum expression_result result = EXPRESSION_ADDRESS;
    for (size_t next = 0, steps = 0; next < expression.count; steps++) {
        if (machine.invalid || steps == MAX_STEPS)
            return EXPRESSION_INVALID;
        const Dwarf_Op *operation = (const Dwarf_Op *)expression.operations + next++;
        uint64_t value;
        switch (operation->atom) {
        case DW_OP_call_frame_cfa:
            push(&machine, cfa);
            break;
        case DW_OP_breg0 ... DW_OP_breg31:
            push_register(&machine, registers, operation->atom - DW_OP_breg0, operation->number);
            break;
        case DW_OP_bregx:
            push_register(&machine, registers, operation->number, operation->number2);
            break;
        case DW_OP_regx:
            push_register(&machine, registers, operation->number, 0);
            result = EXPRESSION_VALUE;
            break;
        case DW_OP_stack_value:
            result = EXPRESSION_VALUE;
            break;
        case DW_OP_deref:
            if (!stack_copy_read(stack, pop(&machine) & mask, word_size, &value))
                return machine.invalid ? EXPRESSION_INVALID : EXPRESSION_OUTSIDE_COPY;
            push(&machine, value);
            break;
        case DW_OP_skip:
        case DW_OP_bra:
            if (operation->atom == DW_OP_skip || pop(&machine))
                next = branch_target(expression, operation);
            break;
        default:
            compute(&machine, operation);
        }
    }
    *ret = pop(&machine) & mask;
    return machine.invalid ? EXPRESSION_INVALID : result;
}
