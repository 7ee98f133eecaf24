// Evaluates the DWARF expressions that occur in CFI.
#pragma once

#include "binary/unwind/rule.h"
#include "binary/unwind/stack_copy.h"

enum expression_result {
    EXPRESSION_ADDRESS, // The result is where the value is, if this describes a register.
    EXPRESSION_VALUE,
    EXPRESSION_OUTSIDE_COPY,
    EXPRESSION_INVALID,
};

enum expression_result expression_evaluate(struct expression expression, unsigned word_size,
                                           const struct registers *registers, uint64_t cfa,
                                           const struct stack_copy *stack, uint64_t *ret);
