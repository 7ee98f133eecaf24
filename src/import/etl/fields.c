#include "import/etl/fields.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/id_map.h"
#include "base/numbers.h"
#include "base/utf8.h"

#define GUID_TEXT_LENGTH 36
#define REPLACEMENT_CHARACTER 0xfffd

// Where each byte of a GUID is in its text.
static const uint8_t digit_places[GUID_SIZE] = {6,  4,  2,  0,  11, 9,  16, 14,
                                                19, 21, 24, 26, 28, 30, 32, 34};

uint64_t guid_hash(struct guid guid)
{
    uint64_t halves[2];
    memcpy(halves, &guid, sizeof(halves));
    return halves[0] ^ hash_integer(halves[1]);
}

struct short_text guid_text(struct guid guid)
{
    static const char digits[] = "0123456789abcdef";
    struct short_text result = {0};
    memset(result.text, '-', GUID_TEXT_LENGTH);
    uint8_t bytes[GUID_SIZE];
    memcpy(bytes, &guid, GUID_SIZE);
    for (size_t i = 0; i < GUID_SIZE; i++) {
        result.text[digit_places[i]] = digits[bytes[i] >> 4];
        result.text[digit_places[i] + 1] = digits[bytes[i] & 15];
    }
    return result;
}

bool guid_from_text(const char *text, struct guid *ret)
{
    text += *text == '{';
    if (strcspn(text, "}") != GUID_TEXT_LENGTH)
        return false;
    uint8_t bytes[GUID_SIZE];
    for (size_t i = 0; i < GUID_SIZE; i++) {
        char pair[] = {text[digit_places[i]], text[digit_places[i] + 1], '\0'};
        if (!isxdigit((unsigned char)pair[0]) || !isxdigit((unsigned char)pair[1]))
            return false;
        bytes[i] = (uint8_t)strtoul(pair, NULL, 16);
    }
    memcpy(ret, bytes, GUID_SIZE);
    return true;
}

struct guid cursor_guid(struct cursor *cursor)
{
    struct guid guid = {0};
    struct bytes bytes = cursor_bytes(cursor, GUID_SIZE);
    if (bytes.size)
        memcpy(&guid, bytes.data, GUID_SIZE);
    return guid;
}

// Whether four units of UTF-16 are all from 1 to 127.
static bool is_four_ascii(uint64_t units)
{
    return !((units | (units - UINT64_C(0x0001000100010001))) & UINT64_C(0xff80ff80ff80ff80));
}

struct bytes cursor_terminated(struct cursor *cursor, size_t unit)
{
    size_t size = 0;
    struct bytes rest = {cursor->next, cursor->left};
    while (unit == 2 && is_four_ascii(integer_at(rest, size, 8)))
        size += 8;
    while (size + unit <= cursor->left && (cursor->next[size] | cursor->next[size + unit - 1]))
        size += unit;
    struct bytes text = cursor_bytes(cursor, size);
    cursor_bytes(cursor, minimum(unit, cursor->left));
    return text;
}

static char *put_character(char *out, uint32_t code)
{
    if (code < 0x80) {
        *out = (char)code;
        return out + 1;
    }
    unsigned following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(0xff80U >> following | code >> 6 * following);
    while (following--)
        *out++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return out;
}

void append_utf16(struct buffer *out, struct bytes text)
{
    char *next = buffer_room(out, text.size / 2 * 3);
    for (size_t at = 0; at + 2 <= text.size; at += 2) {
        // Nearly all is ASCII, which goes four at a time.
        for (uint64_t four; at + 10 <= text.size && is_four_ascii(four = integer_at(text, at, 8));
             at += 8) {
            four = (four | four >> 8) & UINT64_C(0x0000ffff0000ffff);
            next = mempcpy(next, &(uint32_t){(uint32_t)(four | four >> 16)}, sizeof(uint32_t));
        }
        uint32_t code = text.data[at] | (uint32_t)text.data[at + 1] << 8;
        if (!code)
            break;
        if (code >= 0xd800 && code < 0xe000) {
            uint32_t low = (uint32_t)integer_at(text, at + 2, 2);
            bool is_pair = code < 0xdc00 && low >= 0xdc00 && low < 0xe000;
            code =
                is_pair ? 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)) : REPLACEMENT_CHARACTER;
            at += is_pair ? 2 : 0;
        }
        next = put_character(next, code);
    }
    buffer_end_at(out, next);
}

void append_narrow(struct buffer *out, struct bytes text)
{
    if (!text.size)
        return;
    size_t start = out->count, size = strnlen((const char *)text.data, text.size);
    buffer_append(out, text.data, size);
    const char *rest = buffer_text(out) + start;
    int32_t code = 0;
    while (*rest && code >= 0)
        code = utf8_next(&rest);
    if (code >= 0)
        return;
    out->count = start;
    char *next = buffer_room(out, 2 * size);
    for (size_t i = 0; i < size; i++)
        next = put_character(next, text.data[i]);
    buffer_end_at(out, next);
}

char *cursor_utf16(struct cursor *cursor, struct buffer *room)
{
    room->count = 0;
    append_utf16(room, cursor_terminated(cursor, 2));
    return buffer_text(room);
}

void append_sid(struct buffer *out, struct cursor *cursor)
{
    uint64_t revision = cursor_integer(cursor, 1), count = cursor_integer(cursor, 1);
    uint64_t authority = __builtin_bswap64(cursor_integer(cursor, 6)) >> 16;
    struct cursor parts = cursor_over(cursor_bytes(cursor, count * sizeof(uint32_t)));
    if (!out)
        return;
    buffer_printf(out, "S-%" PRIu64 "-%" PRIu64, revision, authority);
    while (parts.left)
        buffer_printf(out, "-%" PRIu32, cursor_u32(&parts));
}

void append_token_sid(struct buffer *out, struct cursor *cursor, size_t pointer_size)
{
    if (!cursor_u32(cursor))
        return;
    cursor_bytes(cursor, 2 * pointer_size - sizeof(uint32_t));
    append_sid(out, cursor);
}

void append_filetime(struct buffer *out, uint64_t filetime)
{
    const uint64_t per_second = NS_PER_SECOND / FILETIME_NS;
    time_t whole = (time_t)(filetime / per_second) - (time_t)(FILETIME_UNIX_EPOCH / per_second);
    struct tm date = {0};
    gmtime_r(&whole, &date);
    buffer_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d.%07" PRIu64 "Z", date.tm_year + 1900,
                  date.tm_mon + 1, date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec,
                  filetime % per_second);
}

void append_ip_address(struct buffer *out, struct bytes address)
{
    char text[INET6_ADDRSTRLEN];
    if ((address.size == sizeof(struct in_addr) || address.size == sizeof(struct in6_addr)) &&
        inet_ntop(address.size == sizeof(struct in_addr) ? AF_INET : AF_INET6, address.data, text,
                  sizeof(text)))
        buffer_append_text(out, text);
}

void append_endpoint(struct buffer *out, struct bytes address, uint16_t port)
{
    bool is_long = address.size == sizeof(struct in6_addr);
    buffer_append_text(out, is_long ? "[" : "");
    append_ip_address(out, address);
    buffer_printf(out, "%s:%u", is_long ? "]" : "", ntohs(port));
}
