#include <inttypes.h>

#include "binary/unwind/walk.h"
#include "binary/x86_64/x86_64.h"
#include "support/harness.h"

#define STACK 0x7000
#define WORDS(...)                                                                                 \
    ((struct bytes){(const uint8_t *)(uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__})})

// Generated code lies at 0x1000, and a file that was not read at 0x4000, with that as its bias.
static void assert_walk(process_address pc, uint64_t rbp, struct bytes stack, const char *expected,
                        enum walk_ending expected_ending)
{
    struct code_object generated = {.generated = true}, unread = {0};
    AUTO_VECTOR struct range_map space = {0};
    range_map_insert(&space, (struct range){0x1000, 0x2000, 0, &generated});
    range_map_insert(&space, (struct range){0x4000, 0x5000, 0x4000, &unread});
    struct registers registers = {pc, {[X86_RSP] = STACK, [X86_RBP] = rbp}};
    AUTO_VECTOR struct walked_frames frames = {0};
    enum walk_ending ending = unwind_walk(&x86_64_architecture, &space, registers,
                                          (struct stack_copy){STACK, stack}, &frames);

    AUTO_VECTOR struct buffer text = {0};
    vector_for_each (frame, &frames)
        buffer_printf(&text, "%s%" PRIx64, text.count ? " " : "", frame->address);
    assert_string_equal(buffer_text(&text), expected);
    assert_int_equal(ending, expected_ending);
}

TEST(generated_code_is_walked_by_frame_pointers_to_within_each_call)
{
    assert_walk(0x1010, STACK + 8, WORDS(0, STACK + 32, 0x1205, 0, 0, 0x4305), "1010 1204 304",
                WALK_UNREADABLE_BINARY);
}

TEST(a_call_that_ends_a_mapping_is_still_in_it)
{
    assert_walk(0x1010, STACK, WORDS(0, 0x5000), "1010 fff", WALK_UNREADABLE_BINARY);
}

TEST(generated_code_without_a_frame_pointer_invents_no_callers)
{
    assert_walk(0x1010, 42, WORDS(0, 0x1205), "1010", WALK_NO_FRAME_POINTER);
    assert_walk(0x1010, 0x900000, WORDS(0, 0x1205), "1010", WALK_NO_FRAME_POINTER);
    assert_walk(0x1010, STACK, WORDS(0, 0xdead), "1010", WALK_NO_FRAME_POINTER);
}

TEST(a_cycle_of_frame_pointers_ends_the_walk)
{
    assert_walk(0x1010, STACK, WORDS(STACK, 0x1205), "1010 1204", WALK_NO_FRAME_POINTER);
}

TEST(a_walk_always_has_the_sampled_frame)
{
    assert_walk(0xdead, STACK, WORDS(0, 0x1205), "dead", WALK_BAD_FRAME);
    assert_walk(0x1010, STACK, (struct bytes){0}, "1010", WALK_LEFT_COPY);
}
