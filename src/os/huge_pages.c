#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

// Large tables are looked up at random, and each small page of them costs a fault and a TLB entry.
// The advice covers the whole block: on a part, it would split the mapping, which realloc could
// then no longer move and would have to copy.
void prefer_huge_pages(void *block)
{
    size_t before = (uintptr_t)block % (size_t)getpagesize();
    madvise((char *)block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
}
