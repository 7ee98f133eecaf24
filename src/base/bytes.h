// Runs of bytes: building them, and reading them without running off the end.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "integers are stored as they lie in memory");

// Bytes owned by someone else.
struct bytes {
    const uint8_t *data;
    size_t size;
};

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline struct bytes text_bytes(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

// Searches for `text` in any letter case.
bool bytes_contain(struct bytes bytes, const char *text);

struct buffer VECTOR_OF(uint8_t);

void buffer_append(struct buffer *buffer, const void *data, size_t size);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
// The contents as a string, valid until the buffer changes.
char *buffer_text(struct buffer *buffer);

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->items, buffer->count};
}

static inline void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

// Makes room for `size` more bytes, and points at it.
static inline char *buffer_room(struct buffer *buffer, size_t size)
{
    vector_reserve(buffer, buffer->count + size);
    return (char *)buffer->items + buffer->count;
}

static inline void buffer_end_at(struct buffer *buffer, const char *end)
{
    buffer->count = (size_t)(end - (char *)buffer->items);
}

#define COPY_STRIDE 32

// A faster mempcpy for short pieces. It copies whole strides, so both sides need COPY_STRIDE bytes
// to spare. Returns the end.
static inline char *copy_padded(char *out, const void *data, size_t size)
{
    size_t done = 0;
    do
        memcpy(out + done, (const char *)data + done, COPY_STRIDE);
    while ((done += COPY_STRIDE) < size);
    return out + size;
}

// Unsigned LEB128.
static inline void buffer_append_varint(struct buffer *buffer, uint64_t value)
{
    vector_reserve(buffer, buffer->count + 10);
    uint8_t *out = buffer->items + buffer->count;
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    buffer->count = (size_t)(out - buffer->items);
}

// Makes a small difference of either sign a small number.
static inline uint64_t zigzag(uint64_t difference)
{
    return (difference << 1) ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t coded)
{
    return (coded >> 1) ^ -(coded & 1);
}

// Appends `text` with its terminator.
static inline void buffer_append_string(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text) + 1);
}

// A read past the end yields zeros and sets `overrun`, so a parser checks once, when it is done.
struct cursor {
    const uint8_t *next;
    size_t left;
    bool overrun;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
    return (struct cursor){.next = bytes.data, .left = bytes.size};
}

static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->left) {
        cursor->left = 0;
        cursor->overrun = true;
        return (struct bytes){0};
    }
    struct bytes bytes = {cursor->next, (size_t)size};
    if (size)
        cursor->next += size;
    cursor->left -= size;
    return bytes;
}

// Returns a cursor at `offset`. If that is past the end, the cursor is empty and has overrun.
static inline struct cursor cursor_from(struct bytes bytes, uint64_t offset)
{
    struct cursor cursor = cursor_over(bytes);
    cursor_bytes(&cursor, offset);
    return cursor;
}

// A little-endian integer of at most 8 bytes.
static inline uint64_t cursor_integer(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    struct bytes bytes = cursor_bytes(cursor, size);
    if (bytes.size)
        memcpy(&value, bytes.data, size);
    return value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_integer(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_integer(cursor, 8);
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->left; shift += 7) {
        uint8_t byte = *cursor->next++;
        cursor->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->overrun = true;
    return 0;
}

// Reads a NUL-terminated string, without copying it.
const char *cursor_string(struct cursor *cursor);
