// One of the kernel's perf ring buffers, on one CPU.
#pragma once

#include <linux/perf_event.h>

#include "base/bytes.h"

struct ring {
    int fd;
    unsigned cpu;
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
    uint64_t head, tail; // Records between them are ready to be read.
    uint64_t refreshed_tail;
    uint64_t last_ns;        // The trace time of the last record read.
    uint64_t emptied_ns;     // When the drain that read that record ended; 0 until it has.
    uint64_t announced_loss; // The losses that the kernel has reported in it.
    bool may_have_filled;    // At any time so far.
};

// Events send their records here with PERF_EVENT_IOC_SET_OUTPUT. `size` is a power of two, and
// `fd` becomes readable after every `wake_size` bytes. Returns 0 or an errno.
int ring_init(struct ring *ring, unsigned cpu, size_t size, size_t wake_size);
void ring_deinit(struct ring *ring);
// Prefaults the ring, to avoid the page faults that reading the ring would cause later.
void ring_touch(const struct ring *ring);

// Learns of the records that the kernel has added.
static inline void ring_refresh(struct ring *ring)
{
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    ring->may_have_filled |= ring->head - ring->refreshed_tail + UINT16_MAX >= ring->size;
    ring->refreshed_tail = ring->tail;
}

// Moves past the oldest record, of `size` bytes. The record stays intact until the ring is
// released.
static inline void ring_pass(struct ring *ring, size_t size)
{
    ring->tail += size;
}

// Gives the records that have been passed back to the kernel.
static inline void ring_release(struct ring *ring)
{
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

// Offsets count from the start of the oldest record. An aligned word never wraps.
static inline uint64_t ring_word(const struct ring *ring, size_t offset)
{
    return *(const uint64_t *)(ring->data + ((ring->tail + offset) & (ring->size - 1)));
}

// Prefetches bytes that will be read soon. Another CPU wrote them, so they are never in our cache.
static inline void ring_prefetch(const struct ring *ring, size_t offset, size_t size)
{
    const size_t cache_line = 64;
    for (uint64_t at = ring->tail + offset; at < ring->tail + offset + size && at < ring->head;
         at += cache_line)
        __builtin_prefetch(ring->data + (at & (ring->size - 1)));
}

// A position counts as `head` and `tail` do.
void ring_copy_from(const struct ring *ring, uint64_t position, void *out, size_t size);

static inline void ring_copy(const struct ring *ring, size_t offset, void *out, size_t size)
{
    ring_copy_from(ring, ring->tail + offset, out, size);
}

static inline struct perf_event_header ring_header(const struct ring *ring)
{
    uint64_t word = ring_word(ring, 0);
    struct perf_event_header header;
    memcpy(&header, &word, sizeof(header));
    return header;
}

static inline unsigned record_cpu_mode(struct perf_event_header header)
{
    return header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline bool record_is_in_user(struct perf_event_header header)
{
    return record_cpu_mode(header) == PERF_RECORD_MISC_USER;
}
