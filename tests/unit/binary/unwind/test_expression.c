// Expected values follow DWARF 5, section 2.5.
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "binary/unwind/expression.h"
#include "binary/x86_64/x86_64.h"
#include "support/harness.h"

#define STACK 0x7000
#define CFA 0x7010

#define EXPRESSION(...)                                                                            \
    ((struct expression){(const Dwarf_Op[]){__VA_ARGS__},                                          \
                         ARRAY_COUNT(((const Dwarf_Op[]){__VA_ARGS__}))})
#define assert_value(expected, ...) assert_int_equal(value_at(0, EXPRESSION(__VA_ARGS__)), expected)
#define assert_result(expected, ...)                                                               \
    assert_int_equal(evaluate(0, EXPRESSION(__VA_ARGS__), &(uint64_t){0}), expected)

static enum expression_result evaluate(uint64_t pc, struct expression expression, uint64_t *ret)
{
    static const uint64_t words[] = {111, 222};
    struct stack_copy stack = {STACK, {(const uint8_t *)words, sizeof(words)}};
    struct registers registers = {pc, {[X86_RSP] = STACK, [X86_RETURN_ADDRESS] = pc}};
    return expression_evaluate(expression, 8, &registers, CFA, &stack, ret);
}

static uint64_t value_at(uint64_t pc, struct expression expression)
{
    uint64_t value;
    assert_int_equal(evaluate(pc, expression, &value), EXPRESSION_ADDRESS);
    return value;
}

// What ld emits for .plt. Each 16-byte stub has pushed a word by its byte 11.
TEST(the_plt_expression_follows_the_push_in_each_stub)
{
    struct expression plt =
        EXPRESSION({DW_OP_breg7, 8}, {DW_OP_breg16, 0}, {DW_OP_lit15}, {DW_OP_and}, {DW_OP_lit11},
                   {DW_OP_ge}, {DW_OP_lit3}, {DW_OP_shl}, {DW_OP_plus});
    for (uint64_t offset = 0; offset < 32; offset++)
        assert_int_equal(value_at(0x401030 + offset, plt), STACK + (offset % 16 < 11 ? 8 : 16));
}

TEST(binary_operations_take_the_top_as_their_right_operand)
{
    const int64_t cases[][4] = {
        {7, DW_OP_minus, 2, 5},   {-3, DW_OP_mul, 4, -12}, {6, DW_OP_or, 3, 7},
        {6, DW_OP_xor, 3, 5},     {1, DW_OP_shl, 64, 0},   {-1, DW_OP_shr, 60, 15},
        {-16, DW_OP_shra, 2, -4}, {-1, DW_OP_lt, 1, 1},    {-1, DW_OP_gt, 1, 0},
        {2, DW_OP_le, 2, 1},      {2, DW_OP_eq, 2, 1},     {2, DW_OP_ne, 2, 0},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_value(cases[i][3], {DW_OP_consts, cases[i][0]}, {DW_OP_consts, cases[i][2]},
                     {cases[i][1]});
}

TEST(stack_operations_rearrange_values)
{
    assert_value(4, {DW_OP_lit2}, {DW_OP_dup}, {DW_OP_plus});
    assert_value(1, {DW_OP_lit1}, {DW_OP_lit2}, {DW_OP_drop});
    assert_value(1, {DW_OP_lit1}, {DW_OP_lit2}, {DW_OP_over});
    assert_value(1, {DW_OP_lit1}, {DW_OP_lit2}, {DW_OP_lit3}, {DW_OP_pick, 2});
    assert_value(3, {DW_OP_lit2}, {DW_OP_lit5}, {DW_OP_swap}, {DW_OP_minus});
}

TEST(a_branch_is_taken_on_anything_but_zero)
{
    for (uint8_t condition = 0; condition < 3; condition++)
        assert_value(condition ? 5 : -5, {DW_OP_lit5, .offset = 0},
                     {DW_OP_lit0 + condition, .offset = 1}, {DW_OP_bra, 1, .offset = 2},
                     {DW_OP_neg, .offset = 5}, {DW_OP_nop, .offset = 6});
}

TEST(memory_is_read_only_within_the_copy)
{
    assert_value(222, {DW_OP_call_frame_cfa}, {DW_OP_plus_uconst, -8}, {DW_OP_deref});
    assert_result(EXPRESSION_OUTSIDE_COPY, {DW_OP_breg7, 9}, {DW_OP_deref});
    assert_result(EXPRESSION_OUTSIDE_COPY, {DW_OP_breg7, -1}, {DW_OP_deref});
}

TEST(values_are_told_apart_from_addresses)
{
    assert_result(EXPRESSION_VALUE, {DW_OP_regx, X86_RSP});
    assert_result(EXPRESSION_VALUE, {DW_OP_call_frame_cfa}, {DW_OP_stack_value});
}

TEST(a_senseless_or_endless_expression_is_invalid)
{
    assert_result(EXPRESSION_INVALID, {DW_OP_nop});
    assert_result(EXPRESSION_INVALID, {DW_OP_deref});
    assert_result(EXPRESSION_INVALID, {DW_OP_lit1}, {DW_OP_plus});
    assert_result(EXPRESSION_INVALID, {DW_OP_bregx, 1000});
    assert_result(EXPRESSION_INVALID, {DW_OP_lit1}, {DW_OP_lit1}, {DW_OP_hi_user});
    assert_result(EXPRESSION_INVALID, {DW_OP_skip, -3});
    assert_result(EXPRESSION_INVALID, {DW_OP_lit1}, {DW_OP_skip, -4, .offset = 1});
}
