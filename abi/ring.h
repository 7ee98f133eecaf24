// A ring of events: a segment with one writing thread, and one reading recorder.
//
// A record is a sequence of 8-byte words. The first word holds an entry's id and the low bits of
// the clock. A numeric field takes one word. A variable-size field is its size, then its bytes,
// padded. A record never wraps: it runs into the slack after the ring, and the next record starts
// at the wrapped position.
#pragma once

#include <stddef.h>

#include "abi/memory.h"

#define KT_STAMP_BITS 48
#define KT_STAMP_MASK ((UINT64_C(1) << KT_STAMP_BITS) - 1)
// The id of a context record. One word follows, with the CPU of the next events in its high half
// and their thread id in its low half.
#define KT_RECORD_CONTEXT 0xffff
#define KT_CONTEXT_SIZE 16

#define KT_MAX_RECORD_SIZE (64 << 10)
#define KT_MIN_RING_LOG2 17
#define KT_MAX_RING_LOG2 30
#define KT_RING_DATA_OFFSET KT_SEGMENT_UNIT

// A small ring is the end of a segment of one unit, and the program maps only that end. Its header,
// its data and its slack each have this size.
#define KT_SMALL_RING_CAPACITY UINT64_C(4096)
#define KT_SMALL_RING_SIZE (3 * KT_SMALL_RING_CAPACITY)

struct kt_drops {
    _Atomic uint64_t count;
    _Atomic uint64_t first_stamp, last_stamp; // The bounds of the latest run of drops.
    _Atomic uint64_t head;                    // Where the ring stood during that run, plus 1.
};

// Positions count bytes from the start of the session.
struct kt_ring { // NOLINT(clang-analyzer-optin.performance.Padding): each side has its own lines.
    _Atomic uint64_t session_tag; // See kt_ring_session_tag. Stored after the other fields.
    _Atomic uint32_t tid;
    _Alignas(128) _Atomic uint64_t head;
    struct kt_drops full, oversized;
    _Alignas(128) _Atomic uint64_t tail; // Written by the recorder.
};

// Identifies the session that a ring serves.
static inline uint64_t kt_ring_session_tag(unsigned slot, uint32_t generation)
{
    return (uint64_t)generation << 32 | (slot + 1);
}

static inline uint64_t kt_ring_segment_size(unsigned size_log2)
{
    return KT_RING_DATA_OFFSET + (UINT64_C(1) << size_log2) + KT_MAX_RECORD_SIZE;
}

// A program that is short of room makes smaller rings than were asked for.
static inline uint64_t kt_ring_capacity(uint64_t segment_size)
{
    return segment_size <= KT_SEGMENT_UNIT
               ? KT_SMALL_RING_CAPACITY
               : segment_size - KT_RING_DATA_OFFSET - KT_MAX_RECORD_SIZE;
}

static inline uint8_t *kt_ring_data(struct kt_ring *ring, uint64_t capacity)
{
    return (uint8_t *)ring + (capacity == KT_SMALL_RING_CAPACITY ? capacity : KT_RING_DATA_OFFSET);
}

static inline uint64_t kt_padded(uint64_t size)
{
    return (size + 7) & ~UINT64_C(7);
}

_Static_assert(offsetof(struct kt_ring, tail) == 256, "the layout is fixed");
