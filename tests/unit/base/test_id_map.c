#include "base/id_map.h"
#include "support/harness.h"

TEST(id_map_takes_the_zero_key_like_any_other)
{
    CLEANUP(id_map_deinit) struct id_map map = {0};
    assert_int_equal(id_map_get(&map, 0, 0), 0);
    *id_map_slot(&map, 0, 0) = 7;
    assert_int_equal(id_map_get(&map, 0, 0), 7);
    assert_int_equal(id_map_get(&map, 1, 0), 0);
    assert_int_equal(id_map_get(&map, 0, 1), 0);
}

TEST(id_map_numbers_keys_by_first_use_as_it_grows)
{
    enum {
        SIDE = 100
    };
    CLEANUP(id_map_deinit) struct id_map map = {0};
    uint32_t model[SIDE][SIDE] = {0}, count = 0;
    for (uint64_t i = 0, seed = 2; i < 30000; i++) {
        uint32_t narrow = random_next(&seed) % SIDE;
        uint64_t high = random_next(&seed) % SIDE;
        uint32_t *expected = &model[narrow][high];
        assert_int_equal(id_map_get(&map, narrow, high << 40), *expected);
        *expected = *expected ?: ++count;
        assert_int_equal(id_map_number(&map, narrow, high << 40), *expected);
    }
    assert_int_equal(map.count, count);
}

TEST(removing_keys_leaves_the_others_to_be_found)
{
    CLEANUP(id_map_deinit) struct id_map map = {0};
    for (uint32_t key = 1; key <= 10000; key++)
        *id_map_slot(&map, 0, key * key) = key;
    for (uint32_t key = 3; key <= 12000; key += 3)
        id_map_remove(&map, 0, key * key);
    assert_int_equal(map.count, 10000 - 3333);
    for (uint32_t key = 1; key <= 10000; key++)
        assert_int_equal(id_map_get(&map, 0, key * key), key % 3 ? key : 0);
}
