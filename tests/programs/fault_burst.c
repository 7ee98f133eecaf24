// fault_burst ROUNDS: takes 256 page faults a round in `burst`, as fast as the kernel allows.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define PAGES 256

DISTINCT void burst(volatile char *pages, size_t page_size)
{
    for (size_t page = 0; page < PAGES; page++)
        pages[page * page_size] = 1;
}

int main(int count, char **arguments)
{
    size_t page_size = (size_t)getpagesize();
    char *pages =
        mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return 1;
    madvise(pages, PAGES * page_size, MADV_NOHUGEPAGE);
    for (int round = atoi(arguments[1]); round > 0; round--) {
        burst(pages, page_size);
        madvise(pages, PAGES * page_size, MADV_DONTNEED);
    }
    return 0;
}
