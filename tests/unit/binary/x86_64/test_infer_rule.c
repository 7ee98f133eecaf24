// A rule is written as its CFA, then the offset from that of each saved register.
#include "base/text.h"
#include "binary/x86_64/x86_64.h"
#include "support/harness.h"

#define START 0x401000

#define ADD_RSP_24 "\x48\x83\xc4\x18"
#define AND_RSP "\x48\x83\xe4\xe0"
#define CALL "\xe8\x00\x10\x00\x00"
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define JMP_ELSEWHERE "\xe9\x00\x10\x00\x00"
#define JMP_RAX "\xff\xe0"
#define JMP_THROUGH_SLOT "\xff\x25\x00\x10\x00\x00"
#define JMP_TO_ITSELF "\xeb\xfe"
#define JZ_OVER_2 "\x74\x02"
#define LEAVE "\xc9"
#define MOV_RBP_RSP "\x48\x89\xe5"
#define NOP "\x90"
#define POP_RBP "\x5d"
#define POP_RBX "\x5b"
#define PUSH_RBP "\x55"
#define PUSH_RBX "\x53"
#define RET "\xc3"
#define SUB_RSP_24 "\x48\x83\xec\x18"
#define UD2 "\x0f\x0b"

// The rule between the instructions `before` and `after`: of a whole function, or of unknown code.
#define rule_in_function(before, after) describe(BYTES(before after), true, sizeof(before) - 1)
#define rule_in_window(before, after) describe(BYTES(before after), false, sizeof(before) - 1)

#define assert_rule(rule, expected)                                                                \
    do {                                                                                           \
        struct short_text described = rule;                                                        \
        assert_string_equal(described.text, expected);                                             \
    } while (0)

static struct short_text describe(struct bytes code, bool whole_function, size_t offset)
{
    static const char *const names[X86_REGISTER_COUNT] = {
        [X86_RBX] = "rbx", [X86_RBP] = "rbp", [X86_RSP] = "rsp", [X86_RETURN_ADDRESS] = "ra"};
    const size_t call_size = sizeof(CALL) - 1;
    bool after_call =
        offset >= call_size && memcmp(code.data + offset - call_size, CALL, call_size) == 0;
    struct unwind_rule rule;
    struct short_text result = {"none"};
    if (!x86_64_infer_rule((struct code_window){code, START}, whole_function, START + offset,
                           after_call, &rule))
        return result;
    AUTO_VECTOR struct buffer text = {0};
    buffer_printf(&text, "%s%+d", names[rule.cfa_register], rule.cfa_offset);
    for (size_t i = 0; i < rule.saved_count; i++)
        buffer_printf(&text, " %s%+d", names[rule.saved[i].number], rule.saved[i].slot * 8);
    strncpy(result.text, buffer_text(&text), sizeof(result.text) - 1);
    return result;
}

TEST(frameless_code_has_the_right_rule_at_every_instruction)
{
    const struct bytes code = BYTES(PUSH_RBX SUB_RSP_24 CALL ADD_RSP_24 POP_RBX RET);
    const char *const expected[] = {
        [0] = "rsp+8 ra-8",          [1] = "rsp+16 rbx-16 ra-8",  [5] = "rsp+40 rbx-16 ra-8",
        [10] = "rsp+40 rbx-16 ra-8", [14] = "rsp+16 rbx-16 ra-8", [15] = "rsp+8 ra-8"};
    for (size_t offset = 0; offset < ARRAY_COUNT(expected); offset++)
        if (expected[offset])
            assert_rule(describe(code, true, offset), expected[offset]);
}

TEST(a_frame_pointer_is_used_only_between_prologue_and_epilogue)
{
    const struct bytes code = BYTES(PUSH_RBP MOV_RBP_RSP AND_RSP CALL LEAVE RET);
    const char *const expected[] = {
        [0] = "rsp+8 ra-8",         [1] = "rsp+16 rbp-16 ra-8",  [4] = "rbp+16 rbp-16 ra-8",
        [8] = "rbp+16 rbp-16 ra-8", [13] = "rbp+16 rbp-16 ra-8", [14] = "rsp+8 ra-8"};
    for (size_t offset = 0; offset < ARRAY_COUNT(expected); offset++)
        if (expected[offset])
            assert_rule(describe(code, true, offset), expected[offset]);
}

TEST(rbp_is_not_taken_for_a_frame_pointer_when_it_is_only_saved)
{
    assert_rule(rule_in_function(PUSH_RBP SUB_RSP_24, CALL ADD_RSP_24 POP_RBP RET),
                "rsp+40 rbp-16 ra-8");
}

TEST(a_branch_is_followed_when_the_straight_path_dies)
{
    assert_rule(rule_in_function(SUB_RSP_24, JZ_OVER_2 UD2 ADD_RSP_24 RET), "rsp+32 ra-8");
}

TEST(a_jump_through_a_slot_is_a_tail_call)
{
    assert_rule(rule_in_window("", JMP_THROUGH_SLOT), "rsp+8 ra-8");
}

TEST(a_call_that_never_returns_does_not_lead_into_the_next_function)
{
    assert_rule(rule_in_window(SUB_RSP_24, CALL NOP RET), "none");
    assert_rule(rule_in_window(SUB_RSP_24, CALL ENDBR64 RET), "none");
    assert_rule(rule_in_window(SUB_RSP_24, CALL PUSH_RBX POP_RBX RET), "none");
}

// A caller's rule is inferred from its return address, which here is already past its end.
TEST(the_return_address_of_such_a_call_does_not_lead_there_either)
{
    struct short_text rule = rule_in_window(SUB_RSP_24 CALL, NOP ENDBR64 PUSH_RBX POP_RBX RET);
    if (!text_equal(rule.text, "none"))
        assert_rule(rule, "rsp+32 ra-8");
}

TEST(a_function_that_never_returns_is_known_by_its_prologue)
{
    assert_rule(rule_in_function(ENDBR64 PUSH_RBP MOV_RBP_RSP, CALL), "rbp+16 rbp-16 ra-8");
    assert_rule(rule_in_function(PUSH_RBP, MOV_RBP_RSP CALL), "none");
}

TEST(a_call_that_never_returns_is_known_from_the_start_of_its_function)
{
    assert_rule(rule_in_function(PUSH_RBX CALL, UD2), "rsp+16 rbx-16 ra-8");
    assert_rule(rule_in_window(POP_RBX RET NOP PUSH_RBP PUSH_RBX SUB_RSP_24 CALL, NOP),
                "rsp+48 rbx-24 rbp-16 ra-8");
    assert_rule(rule_in_window(RET PUSH_RBX JZ_OVER_2 UD2 CALL, UD2), "rsp+16 rbx-16 ra-8");
}

// As in the cold part of a function, whose frame is already there.
TEST(code_that_calls_without_aligning_the_stack_is_not_taken_for_a_whole_function)
{
    assert_rule(rule_in_function(CALL, UD2), "none");
    assert_rule(rule_in_window(RET PUSH_RBX PUSH_RBP CALL, UD2), "none");
}

// Once rbp is popped it is the caller's, and the frame pointer rule would skip that caller.
TEST(the_prologue_says_nothing_of_a_tail_call_after_the_epilogue)
{
    struct short_text rule = rule_in_function(PUSH_RBP MOV_RBP_RSP CALL POP_RBP, JMP_ELSEWHERE);
    if (!text_equal(rule.text, "none"))
        assert_rule(rule, "rsp+8 ra-8");
}

TEST(code_that_settles_nothing_yields_no_rule)
{
    assert_rule(rule_in_function("", JMP_TO_ITSELF), "none");
    assert_rule(rule_in_function("", JMP_RAX), "none");
    assert_rule(rule_in_function("", AND_RSP RET), "none");
    assert_rule(rule_in_function("", "\x48\x83"), "none");
    assert_rule(rule_in_function(RET, ""), "none");
}
