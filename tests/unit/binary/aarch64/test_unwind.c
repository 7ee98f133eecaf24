// A rule is written as its CFA, then the offset from that of each saved register.
#include "base/text.h"
#include "binary/aarch64/aarch64.h"
#include "binary/unwind/walk.h"
#include "support/harness.h"

#define START 0x401000

#define ADD_SP_X12 0x8b2c63ff
#define ADRP_X16 0x90000010
#define B_TO_ITSELF 0x14000000
#define BL 0x94000400
#define BLR_X1 0xd63f0020
#define BRK 0xd4200000
#define BR_X2 0xd61f0040
#define BR_X17 0xd61f0220
#define MOV_FP_SP 0x910003fd
#define MOV_X12_4096 0xd282000c
#define MOV_X0_0 0xd2800000
#define PACIASP 0xd503233f
#define POP_FRAME_32 0xa8c27bfd
#define POP_X1_X0 0xa8c103e1
#define PUSH_FRAME_32 0xa9be7bfd
#define PUSH_X16_LR 0xa9bf7bf0
#define RET 0xd65f03c0
#define RETAA 0xd65f0bff

#define CODE(...)                                                                                  \
    ((struct bytes){(const uint8_t *)(uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__})})

// The rule before instruction `index`.
static void assert_rule(struct bytes code, bool whole_function, size_t index, const char *expected)
{
    bool after_call = index && ((const uint32_t *)code.data)[index - 1] == BL;
    struct unwind_rule rule;
    AUTO_VECTOR struct buffer text = {0};
    if (aarch64_infer_rule((struct code_window){code, START}, whole_function, START + 4 * index,
                           after_call, &rule)) {
        buffer_printf(&text, "%s%+d", rule.cfa_register == AARCH64_SP ? "sp" : "fp",
                      rule.cfa_offset);
        for (size_t i = 0; i < rule.saved_count; i++)
            buffer_printf(&text, " x%d%+d", rule.saved[i].number, rule.saved[i].slot * 8);
    }
    assert_string_equal(buffer_text(&text), expected);
}

TEST(an_arm64_function_has_the_right_rule_at_every_instruction)
{
    const struct bytes code = CODE(PACIASP, PUSH_FRAME_32, MOV_FP_SP, BL, POP_FRAME_32, RETAA);
    const char *const framed = "sp+32 x29-32 x30-24";
    const char *const expected[] = {"sp+0", "sp+0", framed, framed, framed, "sp+0"};
    for (size_t i = 0; i < code.size / 4; i++) {
        assert_rule(code, true, i, expected[i]);
        assert_rule(code, false, i, expected[i]);
    }
}

TEST(the_size_of_a_frame_is_taken_from_the_register_that_was_given_it)
{
    assert_rule(CODE(MOV_X12_4096, ADD_SP_X12, RET), false, 1, "sp+4096");
    assert_rule(CODE(ADD_SP_X12, RET), false, 0, "");
}

TEST(the_first_stub_of_a_plt_has_pushed_its_link_register)
{
    assert_rule(CODE(PUSH_X16_LR, ADRP_X16, BR_X17), true, 0, "sp+0");
    assert_rule(CODE(PUSH_X16_LR, ADRP_X16, BR_X17), true, 1, "sp+16 x30-8");
}

TEST(an_arm64_function_that_never_returns_is_known_by_its_prologue)
{
    assert_rule(CODE(PUSH_FRAME_32, MOV_FP_SP, BL, B_TO_ITSELF), true, 3, "fp+32 x29-32 x30-24");
    assert_rule(CODE(PUSH_FRAME_32, MOV_FP_SP, BL, B_TO_ITSELF), false, 3, "fp+32 x29-32 x30-24");
}

TEST(a_link_register_that_a_call_has_overwritten_is_not_trusted)
{
    assert_rule(CODE(BL, RET), true, 1, "");
}

TEST(a_jump_through_a_register_is_a_tail_call_only_after_an_epilogue)
{
    assert_rule(CODE(POP_FRAME_32, BR_X2), false, 0, "sp+32 x29-32 x30-24");
    assert_rule(CODE(POP_FRAME_32, BR_X2), false, 1, "sp+0");
    assert_rule(CODE(ADRP_X16, BR_X2), false, 1, "");
}

TEST(a_signature_is_stripped_whatever_the_size_of_the_address_space)
{
    for (unsigned bits = 36; bits <= 52; bits++) {
        process_address library = (UINT64_C(1) << bits) - 0x100000, program = 0x400abc;
        AUTO_VECTOR struct range_map space = {0};
        range_map_insert(&space, (struct range){0x400000, 0x401000});
        range_map_insert(&space, (struct range){library, library + 0x1000});
        uint64_t mask = unwind_address_mask(&aarch64_architecture, &space);
        uint64_t signature = UINT64_MAX << bits;
        assert_int_equal((library | signature) & mask, library);
        assert_int_equal((program | signature) & mask, program);
    }
}

TEST(an_arm64_call_that_never_returns_is_known_by_the_nearest_prologue)
{
    assert_rule(CODE(PUSH_FRAME_32, BL, PUSH_X16_LR, BL, BL), false, 4, "sp+16 x30-8");
    assert_rule(CODE(RET, PUSH_FRAME_32, MOV_FP_SP, BL, BRK), false, 4, "fp+32 x29-32 x30-24");
    assert_rule(CODE(RET, BL, BRK), false, 2, "");
}

// That before instruction `index`, in a function that starts with the code.
static enum return_site site_at(struct bytes code, size_t index)
{
    return aarch64_return_site((struct code_window){code, START}, START, START + 4 * index);
}

TEST(the_first_return_address_of_an_arm64_stack_is_told_from_others)
{
    assert_int_equal(site_at(CODE(RET, POP_X1_X0, BLR_X1, RET), 3), SITE_THREAD_START);
    assert_int_equal(site_at(CODE(MOV_X0_0, BLR_X1, BRK), 2), SITE_FIRST_CALL);
    assert_int_equal(site_at(CODE(PUSH_FRAME_32, BLR_X1, BRK), 2), SITE_AFTER_CALL);
    assert_int_equal(site_at(CODE(MOV_X0_0, BLR_X1, RET), 2), SITE_AFTER_CALL);
    assert_int_equal(site_at(CODE(BR_X2, MOV_X0_0, BL, BRK), 1), SITE_PLANTED_DEAD_END);
    assert_int_equal(site_at(CODE(BR_X2, MOV_X0_0, RET), 1), SITE_PLANTED);
}
