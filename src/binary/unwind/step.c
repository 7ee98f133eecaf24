#include "binary/unwind/step.h"

#include "binary/unwind/expression.h"

// Only the return address is always needed. Another register's slot may harmlessly be outside the
// copy: compilers leave CFI as it was through an epilogue's pops, and a register whose slot is now
// below the stack pointer already has its caller's value back.
static bool restore(const struct architecture *architecture, const struct stack_copy *stack,
                    unsigned number, process_address slot, struct registers *registers)
{
    return stack_copy_read(stack, slot, architecture->word_size, &registers->values[number]) ||
           number != architecture->return_address;
}

static enum step_result step_by_offsets(const struct architecture *architecture,
                                        const struct unwind_rule *rule,
                                        const struct stack_copy *stack, struct registers *registers)
{
    uint64_t cfa = registers->values[rule->cfa_register] + (uint64_t)rule->cfa_offset;
    if (cfa < registers->values[architecture->stack_pointer])
        return STEP_INVALID;
    for (size_t i = 0; i < rule->saved_count; i++)
        if (!restore(architecture, stack, rule->saved[i].number,
                     cfa + (uint64_t)(rule->saved[i].slot * (int64_t)architecture->word_size),
                     registers))
            return STEP_OUTSIDE_COPY;
    registers->values[architecture->stack_pointer] = cfa;
    registers->pc = registers->values[architecture->return_address];
    return STEP_DONE;
}

static enum step_result step_by_expressions(const struct architecture *architecture,
                                            const struct general_rule *rule,
                                            const struct stack_copy *stack,
                                            struct registers *registers)
{
    const struct registers callee = *registers;
    const unsigned word_size = architecture->word_size;
    uint64_t cfa;
    enum expression_result result =
        expression_evaluate(rule->cfa, word_size, &callee, 0, stack, &cfa);
    if (result == EXPRESSION_OUTSIDE_COPY || result == EXPRESSION_INVALID)
        return result == EXPRESSION_INVALID ? STEP_INVALID : STEP_OUTSIDE_COPY;
    registers->values[architecture->stack_pointer] = cfa;

    for (unsigned number = 0; number < architecture->register_count; number++) {
        if (!rule->registers[number].count)
            continue;
        uint64_t value;
        switch (
            expression_evaluate(rule->registers[number], word_size, &callee, cfa, stack, &value)) {
        case EXPRESSION_VALUE:
            registers->values[number] = value;
            break;
        case EXPRESSION_ADDRESS:
            if (!restore(architecture, stack, number, value, registers))
                return STEP_OUTSIDE_COPY;
            break;
        case EXPRESSION_OUTSIDE_COPY:
            return STEP_OUTSIDE_COPY;
        case EXPRESSION_INVALID:
            return STEP_INVALID;
        }
    }
    registers->pc = registers->values[architecture->return_address];
    uint64_t slot;
    if (rule->pc.count && (expression_evaluate(rule->pc, word_size, &callee, cfa, stack, &slot) !=
                               EXPRESSION_ADDRESS ||
                           !stack_copy_read(stack, slot, word_size, &registers->pc)))
        return STEP_OUTSIDE_COPY;
    return STEP_DONE;
}

enum step_result unwind_step(const struct architecture *architecture,
                             const struct unwind_rule *rule, const struct stack_copy *stack,
                             struct registers *registers)
{
    return rule->kind == RULE_OFFSETS
               ? step_by_offsets(architecture, rule, stack, registers)
               : step_by_expressions(architecture, rule->general, stack, registers);
}
