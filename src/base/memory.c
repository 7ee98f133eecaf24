#include "base/memory.h"

#include <stdlib.h>

#include "base/numbers.h"

#define HUGE_PAGE_SIZE (2 * MIB)

__attribute__((weak)) _Noreturn void out_of_memory(size_t bytes)
{
    abort();
}

static size_t total_size(uint64_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        out_of_memory(SIZE_MAX);
    return total ?: 1;
}

static void *checked(void *pointer, size_t size)
{
    if (!pointer)
        out_of_memory(size);
    if (size >= HUGE_PAGE_SIZE)
        prefer_huge_pages(pointer);
    return pointer;
}

void *allocate(uint64_t count, size_t size)
{
    size = total_size(count, size);
    return checked(calloc(1, size), size);
}

void *reallocate(void *pointer, uint64_t count, size_t size)
{
    size = total_size(count, size);
    return checked(realloc(pointer, size), size);
}
