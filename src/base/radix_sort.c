#include "base/radix_sort.h"

#include "base/memory.h"
#include "base/vector.h"

#define DIGIT_BITS 11
#define DIGIT_COUNT (1U << DIGIT_BITS)

static void scatter_by_digit(const uint32_t *ids, const uint64_t *keys, size_t count,
                             unsigned shift, uint32_t *ret_ids, uint64_t *ret_keys)
{
    size_t starts[DIGIT_COUNT + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(keys[i] >> shift) % DIGIT_COUNT + 1]++;
    for (size_t digit = 1; digit < DIGIT_COUNT; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++) {
        size_t place = starts[(keys[i] >> shift) % DIGIT_COUNT]++;
        ret_ids[place] = ids[i];
        ret_keys[place] = keys[i];
    }
}

void radix_sort(uint32_t *ids, uint64_t *keys, size_t count)
{
    uint64_t varying_bits = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying_bits |= keys[i] ^ keys[0];
        is_sorted &= keys[i - 1] <= keys[i];
    }
    if (is_sorted)
        return;
    AUTO_FREE uint32_t *spare_ids = reallocate(NULL, count, sizeof(*ids));
    AUTO_FREE uint64_t *spare_keys = reallocate(NULL, count, sizeof(*keys));
    uint32_t *both_ids[] = {ids, spare_ids};
    uint64_t *both_keys[] = {keys, spare_keys};
    size_t side = 0;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying_bits >> shift) % DIGIT_COUNT == 0)
            continue;
        scatter_by_digit(both_ids[side], both_keys[side], count, shift, both_ids[!side],
                         both_keys[!side]);
        side = !side;
    }
    if (side) {
        memcpy(ids, spare_ids, count * sizeof(*ids));
        memcpy(keys, spare_keys, count * sizeof(*keys));
    }
}
