// The fixed parts of a .tide file, byte for byte.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <xxhash.h>

#include "base/numbers.h"

// As in PNG, the high bit and the line ending show up a transfer in text mode.
#define TRACE_MAGIC "\x89TIDE\r\n\x1a"
#define CHUNK_SYNC "\xf1\x8dTIDE\xc3\x5a"
#define MARKER_SIZE 8

#define TRACE_VERSION 1
#define TRACE_KNOWN_FEATURES UINT64_C(0)

// A writer starts a new chunk at about the first; a reader refuses a chunk above the second.
#define CHUNK_TARGET_SIZE MIB
#define CHUNK_MAX_SIZE (64 * MIB)

// The low bits of an event's tag say what the `contexts` column holds for it.
enum event_tag {
    TAG_THREAD = 1 << 0,
    TAG_CPU = 1 << 1,
    TAG_STACK = 1 << 2,
#define TAG_LAYOUT_SHIFT 3
};

// A block of events is closed once it has this many, or its values this many bytes.
#define BLOCK_MAX_EVENTS 8192
#define BLOCK_TARGET_SIZE (128 * KIB)

struct file_header {
    char magic[MARKER_SIZE];
    uint64_t required_features;
    uint32_t version;
    uint32_t checksum; // Covers the bytes before it.
};

struct chunk_header {
    char sync[MARKER_SIZE];
    uint32_t table;
    uint32_t rows;
    uint32_t stored_size; // The size of the zstd frame that follows.
    uint32_t payload_size;
    uint64_t first_ns, last_ns;
    uint32_t stored_checksum;
    uint32_t checksum; // Covers the bytes before it.
};

_Static_assert(sizeof(struct file_header) == 24, "no padding");
_Static_assert(sizeof(struct chunk_header) == 48, "no padding");

static inline uint32_t trace_checksum(const void *data, size_t size)
{
    return (uint32_t)XXH3_64bits(data, size);
}

#define header_checksum(header) trace_checksum(header, offsetof(__typeof__(*(header)), checksum))
