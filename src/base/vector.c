#include "base/vector.h"

#include "base/memory.h"
#include "base/numbers.h"

void *vector_grow(void *items, size_t *capacity, uint64_t wanted, size_t item_size)
{
    uint64_t count = maximum(wanted, (uint64_t)*capacity * 2 + 8);
    items = reallocate(items, count, item_size);
    *capacity = (size_t)count;
    return items;
}
