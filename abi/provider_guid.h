// A provider's GUID, derived from its name as Windows derives it, so that one profile serves both.
//
// SHA-1 is written out here because libkerntide may use libc alone, and may need this in a signal
// handler. The hash serves only as a name, never as a safeguard.
#pragma once

#include <string.h>

#include "abi/memory.h"

struct kt_sha1 {
    uint32_t state[5], block[16];
    uint64_t size;
};

static inline uint32_t kt_rotate(uint32_t word, unsigned bits)
{
    return word << bits | word >> (32 - bits);
}

static inline void kt_sha1_compress(struct kt_sha1 *hash)
{
    uint32_t *w = hash->block, *state = hash->state;
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
    for (unsigned i = 0; i < 80; i++) {
        if (i >= 16)
            w[i % 16] =
                kt_rotate(w[(i - 3) % 16] ^ w[(i - 8) % 16] ^ w[(i - 14) % 16] ^ w[i % 16], 1);
        uint32_t mixed = i < 20   ? ((b & c) | (~b & d)) + 0x5a827999
                         : i < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                         : i < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                                  : (b ^ c ^ d) + 0xca62c1d6;
        mixed += kt_rotate(a, 5) + e + w[i % 16];
        e = d, d = c, c = kt_rotate(b, 30), b = a, a = mixed;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e;
}

// Adds the low `size` bytes of `value`, the highest first.
static inline void kt_sha1_add(struct kt_sha1 *hash, uint64_t value, unsigned size)
{
    while (size--) {
        uint32_t *word = &hash->block[hash->size / 4 % 16];
        *word = *word << 8 | (uint8_t)(value >> 8 * size);
        if (++hash->size % 64 == 0)
            kt_sha1_compress(hash);
    }
}

// Adds the name as UTF-16BE, with its ASCII letters in upper case.
static inline void kt_sha1_add_name(struct kt_sha1 *hash, const char *name)
{
    for (const uint8_t *next = (const uint8_t *)name; *next;) {
        uint32_t code = *next++;
        unsigned more = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
        code &= more ? 0x3fU >> more : 0xff;
        for (; more && (*next & 0xc0) == 0x80; more--)
            code = code << 6 | (*next++ & 0x3f);
        if (code >= 0x10000)
            kt_sha1_add(hash, 0xd800 + ((code - 0x10000) >> 10), 2);
        if (code >= 'a' && code <= 'z')
            code -= 'a' - 'A';
        kt_sha1_add(hash, code >= 0x10000 ? 0xdc00 + (code & 0x3ff) : code, 2);
    }
}

static inline struct kt_guid kt_provider_guid(const char *name)
{
    struct kt_sha1 hash = {{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0}};
    kt_sha1_add(&hash, 0x482c2db2c39047c8, 8);
    kt_sha1_add(&hash, 0x87f81a15bfc130fb, 8);
    kt_sha1_add_name(&hash, name);
    uint64_t bits = 8 * hash.size;
    kt_sha1_add(&hash, 0x80, 1);
    while (hash.size % 64 != 56)
        kt_sha1_add(&hash, 0, 1);
    kt_sha1_add(&hash, bits, 8);

    struct kt_guid guid;
    for (unsigned i = 0; i < sizeof(guid.bytes); i++)
        guid.bytes[i] = (uint8_t)(hash.state[i / 4] >> (24 - i % 4 * 8));
    guid.bytes[7] = (guid.bytes[7] & 0x0f) | 0x50;
    return guid;
}
