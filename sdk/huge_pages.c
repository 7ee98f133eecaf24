#include "sdk/huge_pages.h"

#include <errno.h>
#include <sys/mman.h>
#include <time.h>

// Linux 6.1, glibc 2.37. Unlike MADV_HUGEPAGE, MADV_COLLAPSE works on a memfd under the default
// settings.
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

// A thread's pace is judged over this many bytes.
#define STRIDE (128 << 10)
// The recorder frees the pages of a thread that is slower than this.
#define BUSY_NS_PER_BYTE 400
// Each call waits for a kernel thread, which takes long on a loaded machine. So one call covers as
// much as the thread has written at this pace, up to what the kernel clears in about half a
// millisecond.
#define MAX_AT_ONCE (4 * HUGE_PAGE_SIZE)

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void kt_huge_pages_start(struct kt_segment_use *use)
{
    bool is_possible =
        use->capacity >= HUGE_PAGE_SIZE && (uintptr_t)use->data % HUGE_PAGE_SIZE == 0;
    use->pace = (struct kt_ring_pace){is_possible ? STRIDE : UINT64_MAX, 0, now_ns()};
}

// Returns an errno.
static int collapse(uint8_t *start, uint64_t size)
{
    // The kernel refuses to collapse a range that has no page yet. One read creates a page.
    for (uint64_t offset = 0; offset < size; offset += HUGE_PAGE_SIZE)
        (void)*(volatile uint8_t *)(start + offset);
    int saved_errno = errno;
    int failure = madvise(start, size, MADV_COLLAPSE) < 0 ? errno : 0;
    errno = saved_errno;
    return failure;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

void kt_huge_pages_advance(struct kt_segment_use *use, uint64_t position)
{
    struct kt_ring_pace *pace = &use->pace;
    uint64_t time_ns = now_ns();
    bool is_busy = time_ns - pace->time_ns < (position - pace->position) * BUSY_NS_PER_BYTE;
    pace->position = position;
    pace->time_ns = time_ns;
    pace->due = position + STRIDE;
    if (!is_busy) {
        pace->busy_from = position;
        return;
    }
    uint64_t start = position & -HUGE_PAGE_SIZE, offset = start & (use->capacity - 1);
    uint64_t earned = ((position - pace->busy_from) & -HUGE_PAGE_SIZE) ?: HUGE_PAGE_SIZE;
    uint64_t size = least(least(earned, MAX_AT_ONCE), use->capacity - offset);
    // After a whole lap at this pace, the ring has all of its pages.
    int failure = start < pace->busy_from + use->capacity ? collapse(use->data + offset, size) : 0;
    if (!failure)
        pace->due = start + size;
    // Where memory is too fragmented, each further try would stall the thread for nothing.
    else if (failure != EAGAIN)
        pace->due = UINT64_MAX;
}
