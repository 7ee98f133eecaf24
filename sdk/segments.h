// Parts of the published file that are mapped as they are needed, each in use by one thread.
//
// None is ever freed. When its thread has ended, or has no more use for it, another takes it over,
// so their number follows the threads that are alive at once.
#pragma once

#include "sdk/process.h"

// With the start of what follows it, from which the first segment is mapped.
#define HEADER_MAPPING_SIZE (KT_HEADER_SIZE + KT_SEGMENT_UNIT)

// Where pages have 4 KiB. Larger ones fault seldom enough as they are.
#define HUGE_PAGE_SIZE (UINT64_C(2) << 20)

// How fast a ring is being written: see huge_pages.h.
struct kt_ring_pace {
    uint64_t due;               // The position at which to look again.
    uint64_t position, time_ns; // At the last look.
    uint64_t busy_from;         // The position since which it has not been slow.
};

// Private to the process. Each has cache lines of its own.
struct kt_segment_use {
    _Alignas(128) _Atomic(void *) address;
    uint64_t size;
    enum kt_segment_kind kind;
    _Atomic int tid; // 0 if it is free.

    // For a ring.
    _Atomic uint64_t tenant;
    uint8_t *data;
    uint64_t capacity;
    uint64_t limit; // There is room up to this position, and perhaps beyond.
    uint32_t generation, cpu;
    enum kt_clock clock;
    struct kt_ring_pace pace;
};

typedef bool kt_segment_test(const struct kt_segment_use *segment, const void *context);

#pragma GCC visibility push(hidden)

// Mapped when the first is needed: in the library itself, it would slow every program's start.
extern struct kt_segment_use *_Atomic kt_segments;

// How many of those may be in use.
uint32_t kt_segments_count(void);
// A `file_size` of 0 says that there can be none.
void kt_segments_start(uint64_t file_size);
// In a child, lets go of its parent's.
void kt_segments_forget(void);

// The addresses that a segment takes.
uint64_t kt_segment_mapped_size(const struct kt_segment_use *segment);
// The process's ulimit -v, and what its ulimit -f leaves for more segments.
uint64_t kt_address_limit(void);
uint64_t kt_segments_file_room(void);

// These give the calling thread a segment, or NULL if there is none to be had. They may change
// errno.

// One that `suits` it, and that no live thread has.
struct kt_segment_use *kt_segment_reuse(enum kt_segment_kind kind, kt_segment_test *suits,
                                        const void *context);
// A new one, zeroed. If `size` is less than a unit, it is the end of one.
struct kt_segment_use *kt_segment_add(enum kt_segment_kind kind, uint64_t size);
// The first, or else the second, for a kind whose segments are all of one size.
struct kt_segment_use *kt_segment_take(enum kt_segment_kind kind, uint64_t size,
                                       kt_segment_test *suits, const void *context);

#pragma GCC visibility pop

static inline struct kt_segment_use *kt_segment_at(uint32_t index)
{
    return atomic_load(&kt_segments) + index;
}
