#include "base/radix_sort.h"
#include "support/harness.h"

#define COUNT 5000

// The masks leave no digit, odd and even numbers of digits, and digits with gaps between.
TEST(ids_follow_their_keys_and_ties_keep_their_order)
{
    const uint64_t masks[] = {0, 7, 0x1801, UINT64_C(0xc000000000000001), UINT64_MAX};
    static uint64_t given[COUNT], keys[COUNT];
    static uint32_t ids[COUNT];
    for (size_t i = 0; i < sizeof(masks) / sizeof(*masks); i++) {
        for (uint32_t id = 0; id < COUNT; id++)
            given[ids[id] = id] = keys[id] = id * UINT64_C(0x9e3779b97f4a7c15) & masks[i];
        radix_sort(ids, keys, COUNT);
        for (size_t at = 0; at < COUNT; at++) {
            assert_int_equal(keys[at], given[ids[at]]);
            assert_true(!at || keys[at - 1] < keys[at] ||
                        (keys[at - 1] == keys[at] && ids[at - 1] < ids[at]));
        }
    }
}

TEST(nothing_is_sorted_already)
{
    radix_sort(NULL, NULL, 0);
    uint32_t id = 4;
    uint64_t key = 9;
    radix_sort(&id, &key, 1);
    assert_true(id == 4 && key == 9);
}
