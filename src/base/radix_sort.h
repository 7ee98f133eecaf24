// Sorts millions of ids by a number each, in linear time.
#pragma once

#include <stddef.h>
#include <stdint.h>

// `keys[i]` belongs to `ids[i]`. Sorts both arrays by ascending key. The sort is stable.
void radix_sort(uint32_t *ids, uint64_t *keys, size_t count);
