#include "capture/stack_copies.h"
#include "support/harness.h"

#define EXACT UINT64_C(0xffffffff81001234)

// Of a sample in `mode`, whose interrupt arrived under `frames` of the kernel's.
static struct stack_parts place(uint16_t mode, size_t frames)
{
    struct perf_event_header header = {PERF_RECORD_SAMPLE, mode, sizeof(header)};
    uint64_t record;
    memcpy(&record, &header, sizeof(record));
    struct ring ring = {.data = (const uint8_t *)&record, .size = sizeof(record)};
    struct stack_parts parts = {.kernel_frame_count = frames};
    stack_place_leaf(&parts, &ring, EXACT);
    return parts;
}

TEST(a_kernel_samples_leaf_is_its_exact_address)
{
    assert_int_equal(place(PERF_RECORD_MISC_KERNEL, 5).kernel_leaf, EXACT);
    assert_int_equal(place(PERF_RECORD_MISC_KERNEL, 5).kernel_frame_count, 5);
}

TEST(an_interrupt_that_skids_into_the_other_mode_does_not_move_the_sample)
{
    assert_int_equal(place(PERF_RECORD_MISC_KERNEL, 0).kernel_frame_count, 1);
    assert_int_equal(place(PERF_RECORD_MISC_USER, 3).kernel_frame_count, 0);
}

TEST(a_guests_address_is_not_taken_for_the_hosts)
{
    assert_int_equal(place(PERF_RECORD_MISC_GUEST_KERNEL, 0).kernel_leaf, 0);
    assert_int_equal(place(PERF_RECORD_MISC_GUEST_KERNEL, 0).kernel_frame_count, 0);
}
