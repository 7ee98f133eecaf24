#include <dwarf.h>
#include <elfutils/libdw.h>

#include "binary/unwind/step.h"
#include "binary/x86_64/x86_64.h"
#include "support/harness.h"

#define STACK 0x7000

static enum step_result step(const struct unwind_rule *rule, const uint64_t *words, size_t size,
                             struct registers *registers)
{
    registers->values[X86_RSP] = STACK;
    struct stack_copy stack = {STACK, {(const uint8_t *)words, size}};
    return unwind_step(&x86_64_architecture, rule, &stack, registers);
}

static struct unwind_rule rule_saving_rbx(int32_t cfa_offset)
{
    struct unwind_rule rule = {RULE_OFFSETS, .cfa_register = X86_RSP, .cfa_offset = cfa_offset};
    assert_true(unwind_rule_add_saved(&rule, X86_RBX, -16, 8));
    assert_true(unwind_rule_add_saved(&rule, X86_RETURN_ADDRESS, -8, 8));
    return rule;
}

TEST(a_step_restores_saved_registers_and_keeps_the_rest)
{
    const uint64_t words[] = {0, 0xb0b, 0x401234};
    struct unwind_rule rule = rule_saving_rbx(24);
    struct registers registers = {.values[X86_R12] = 12};
    assert_int_equal(step(&rule, words, sizeof(words), &registers), STEP_DONE);
    assert_int_equal(registers.pc, 0x401234);
    assert_int_equal(registers.values[X86_RSP], STACK + 24);
    assert_int_equal(registers.values[X86_RBX], 0xb0b);
    assert_int_equal(registers.values[X86_R12], 12);
    assert_int_equal(step(&rule, words, sizeof(words) - 1, &registers), STEP_OUTSIDE_COPY);
}

TEST(a_register_that_an_epilogue_has_popped_keeps_its_value)
{
    struct unwind_rule rule = rule_saving_rbx(8);
    struct registers registers = {.values[X86_RBX] = 0xb0b};
    assert_int_equal(step(&rule, (uint64_t[]){0x401234}, 8, &registers), STEP_DONE);
    assert_int_equal(registers.pc, 0x401234);
    assert_int_equal(registers.values[X86_RBX], 0xb0b);
}

TEST(a_frame_below_the_stack_pointer_is_invalid)
{
    struct registers registers = {.values[X86_RBP] = 1};
    assert_int_equal(step(&x86_64_architecture.frame_pointer_rule, NULL, 0, &registers),
                     STEP_INVALID);
}

TEST(the_compact_rule_refuses_slots_that_it_cannot_hold)
{
    struct unwind_rule rule = {0};
    assert_false(unwind_rule_add_saved(&rule, X86_RBX, -12, 8));
    assert_false(unwind_rule_add_saved(&rule, X86_RBX, -1024 * 8, 8));
    assert_true(unwind_rule_add_saved(&rule, X86_RBX, -1023 * 8, 8));
}

// glibc's rule for __restore_rt, where rsp points at a ucontext_t: rbp is at byte 120 of that, rsp
// at 160 and rip at 168. The interrupted stack is lower here, as it can be with sigaltstack.
TEST(a_signal_frame_restores_the_interrupted_context)
{
    const Dwarf_Op cfa[] = {{DW_OP_breg7, 160}, {DW_OP_deref}};
    const struct general_rule general = {
        .cfa = {cfa, 2},
        .registers[X86_RBP] = {&(Dwarf_Op){DW_OP_breg7, 120}, 1},
        .registers[X86_RSP] = {&(Dwarf_Op){DW_OP_breg7, 160}, 1},
        .registers[X86_RETURN_ADDRESS] = {&(Dwarf_Op){DW_OP_breg7, 168}, 1},
    };
    const struct unwind_rule rule = {RULE_GENERAL, .signal_frame = true, .general = &general};
    const uint64_t context[] = {[120 / 8] = 0x5040, [160 / 8] = 0x5000, [168 / 8] = 0x401234};
    struct registers registers = {0};
    assert_int_equal(step(&rule, context, sizeof(context), &registers), STEP_DONE);
    assert_int_equal(registers.pc, 0x401234);
    assert_int_equal(registers.values[X86_RSP], 0x5000);
    assert_int_equal(registers.values[X86_RBP], 0x5040);
    assert_int_equal(step(&rule, context, 168, &registers), STEP_OUTSIDE_COPY);
    assert_int_equal(step(&rule, context, 160, &registers), STEP_OUTSIDE_COPY);
}
