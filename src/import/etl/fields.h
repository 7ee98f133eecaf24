// Reads the values that Windows puts in events: GUIDs, UTF-16 text, SIDs, times and addresses.
#pragma once

#include "base/bytes.h"
#include "base/text.h"

#define GUID_SIZE 16
#define FILETIME_NS 100
// 1970, in units of FILETIME_NS since 1601.
#define FILETIME_UNIX_EPOCH UINT64_C(116444736000000000)

struct guid {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
};

static inline bool guid_equal(struct guid a, struct guid b)
{
    return memcmp(&a, &b, sizeof(a)) == 0;
}

// Returns 0 only for the null GUID, or by a chance of 1 in 2^64.
uint64_t guid_hash(struct guid guid);
struct short_text guid_text(struct guid guid);
// With or without braces.
bool guid_from_text(const char *text, struct guid *ret);
struct guid cursor_guid(struct cursor *cursor);

// Returns 0 if the integer is not wholly within `bytes`.
static inline uint64_t integer_at(struct bytes bytes, size_t offset, size_t size)
{
    uint64_t value = 0;
    if (offset <= bytes.size && size <= bytes.size - offset)
        memcpy(&value, bytes.data + offset, size);
    return value;
}

// Text in units of 1 or 2 bytes, up to its terminator, which is stepped over, or else to the end.
struct bytes cursor_terminated(struct cursor *cursor, size_t unit);

// These functions append UTF-8, and stop at a terminator. An unpaired surrogate becomes U+FFFD.
void append_utf16(struct buffer *out, struct bytes text);
// The code page of 8-bit text is not recorded, so what is not UTF-8 is taken for Latin-1.
void append_narrow(struct buffer *out, struct bytes text);
// Replaces `room` with the next terminated UTF-16 text.
char *cursor_utf16(struct cursor *cursor, struct buffer *room);

// Appends a SID, such as S-1-5-18. If `out` is NULL, only skips it.
void append_sid(struct buffer *out, struct cursor *cursor);
// The kernel's form: four zeros for none, or two pointers and then the SID.
void append_token_sid(struct buffer *out, struct cursor *cursor, size_t pointer_size);
// Appends a time such as 2021-09-09T14:59:35.7990000Z.
void append_filetime(struct buffer *out, uint64_t filetime);
// `address` has 4 or 16 bytes.
void append_ip_address(struct buffer *out, struct bytes address);
// Appends 10.0.0.1:80 or [::1]:80. `port` is in network byte order.
void append_endpoint(struct buffer *out, struct bytes address, uint16_t port);
