// Parts of the published file that are mapped as they are needed, each in use by one thread.
//
// A segment is never freed. When its thread ends or releases it, another thread takes it over, so
// the number of segments follows the peak number of threads.
#pragma once

#include "sdk/process.h"

// The header is mapped together with one more unit, from which the first segment is mapped.
#define HEADER_MAPPING_SIZE (KT_HEADER_SIZE + KT_SEGMENT_UNIT)

// Applies to 4 KiB base pages. Larger base pages fault seldom enough without huge pages.
#define HUGE_PAGE_SIZE (UINT64_C(2) << 20)

// How fast a ring is being written: see huge_pages.h.
struct kt_ring_pace {
    uint64_t due;               // The position of the next check.
    uint64_t position, time_ns; // At the last check.
    uint64_t busy_from;         // The position since which writing has stayed fast.
};

// The process's private state for a segment. Each has cache lines of its own.
struct kt_segment_use {
    _Alignas(128) _Atomic(void *) address;
    uint64_t size;
    enum kt_segment_kind kind;
    _Atomic int tid; // 0 if it is free.

    // For a ring.
    _Atomic uint64_t session_tag;
    uint8_t *data;
    uint64_t capacity;
    uint64_t limit; // There is room up to this position, and perhaps beyond.
    uint32_t generation, cpu;
    enum kt_clock clock;
    struct kt_ring_pace pace;
};

typedef bool kt_segment_test(const struct kt_segment_use *segment, const void *context);

#pragma GCC visibility push(hidden)

// The array is mapped on first use, because a static array would slow every program's start.
extern struct kt_segment_use *_Atomic kt_segments;

// Returns how many elements of `kt_segments` may be in use.
uint32_t kt_segments_count(void);
// A `file_size` of 0 means that no segment can be shared.
void kt_segments_start(uint64_t file_size);
// In a forked child, unmaps the parent's segments.
void kt_segments_forget(void);

// Returns how much address space a segment takes.
uint64_t kt_segment_mapped_size(const struct kt_segment_use *segment);
// The process's ulimit -v, and what its ulimit -f leaves for more segments.
uint64_t kt_address_limit(void);
uint64_t kt_segments_file_room(void);

// The next three functions give the calling thread a segment, or NULL if none is available. They
// may change errno.

// Reuses a segment that passes `suits` and has no live owner.
struct kt_segment_use *kt_segment_reuse(enum kt_segment_kind kind, kt_segment_test *suits,
                                        const void *context);
// Adds a zeroed segment. If `size` is less than a unit, only the end of a unit is mapped.
struct kt_segment_use *kt_segment_add(enum kt_segment_kind kind, uint64_t size);
// Reuses a segment, or else adds one. For a kind whose segments all have one size.
struct kt_segment_use *kt_segment_take(enum kt_segment_kind kind, uint64_t size,
                                       kt_segment_test *suits, const void *context);

#pragma GCC visibility pop

static inline struct kt_segment_use *kt_segment_at(uint32_t index)
{
    return atomic_load(&kt_segments) + index;
}
