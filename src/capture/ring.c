#include "capture/ring.h"

#include <errno.h>
#include <sys/mman.h>

#include "os/clock.h"
#include "os/file.h"
#include "system/perf_access.h"

int ring_init(struct ring *ring, unsigned cpu, size_t size, size_t wake_size)
{
    // The ring belongs to an event of our own that never runs. If a target's event owned it, the
    // descriptor would hang up when that one thread ended.
    struct perf_event_attr owner = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .disabled = true,
                                    .exclude_kernel = true,
                                    .watermark = true,
                                    .wakeup_watermark = (uint32_t)wake_size,
                                    .use_clockid = true,
                                    .clockid = TRACE_CLOCK};
    AUTO_CLOSE int fd = perf_event_open(&owner, 0, (int)cpu);
    if (fd < 0)
        return errno;
    size_t page_size = (size_t)getpagesize();
    uint8_t *memory = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return errno;
    *ring = (struct ring){.fd = take_descriptor(&fd),
                          .cpu = cpu,
                          .control = (struct perf_event_mmap_page *)memory,
                          .data = memory + page_size,
                          .size = size};
    return 0;
}

void ring_deinit(struct ring *ring)
{
    munmap(ring->control, (size_t)getpagesize() + ring->size);
    close(ring->fd);
}

void ring_touch(const struct ring *ring)
{
    size_t page_size = (size_t)getpagesize();
    for (size_t offset = 0; offset < ring->size; offset += page_size)
        (void)*(const volatile uint8_t *)(ring->data + offset);
}

void ring_copy_from(const struct ring *ring, uint64_t position, void *out, size_t size)
{
    size_t start = position & (ring->size - 1);
    size_t before_wrap = minimum(size, ring->size - start);
    memcpy(out, ring->data + start, before_wrap);
    memcpy((char *)out + before_wrap, ring->data, size - before_wrap);
}
