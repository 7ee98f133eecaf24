// Numbers as text. These run tens of millions of times a second, so integers are written without
// printf, straight into room that the caller has made.
#pragma once

#include "base/bytes.h"

// No function here that returns a pointer touches more than this many bytes.
#define NUMBER_ROOM 40

// Above this, a reader that keeps numbers as doubles would round.
#define LARGEST_JSON_INTEGER (UINT64_C(1) << 53)

#define TEN_THOUSAND 10000
#define TEN_TO_THE_EIGHTH 100000000

extern const char four_digits[];

// Each function returns the end of what it wrote.

// Writes exactly eight digits. `value` is below 10^8.
static inline char *write_eight_digits(char *out, uint32_t value)
{
    memcpy(out, four_digits + (size_t)4 * (value / TEN_THOUSAND), 4);
    return mempcpy(out + 4, four_digits + (size_t)4 * (value % TEN_THOUSAND), 4);
}

// `value` is below 10^8.
static inline char *write_short_decimal(char *out, uint32_t value)
{
    size_t first = value < TEN_THOUSAND ? value : value / TEN_THOUSAND;
    size_t zeros = (size_t)(first < 10) + (first < 100) + (first < 1000);
    memcpy(out, four_digits + 4 * first + zeros, 4);
    out += 4 - zeros;
    return value < TEN_THOUSAND ? out
                                : mempcpy(out, four_digits + (size_t)4 * (value % TEN_THOUSAND), 4);
}

char *write_long_decimal(char *out, uint64_t value);

static inline char *write_decimal(char *out, uint64_t value)
{
    return value < TEN_TO_THE_EIGHTH ? write_short_decimal(out, (uint32_t)value)
                                     : write_long_decimal(out, value);
}

// 950 ns, 12.345 us, 1.500 ms, 62.000 s
char *write_duration(char *out, uint64_t ns);
char *write_hex(char *out, uint64_t value);
// Writes the fewest digits that read back as the same float or double; or NaN, Infinity or
// -Infinity.
char *write_real(char *out, double value, bool is_single);
// Like write_real, but an exact whole number keeps all its digits.
char *write_double(char *out, double value);

void append_hex_bytes(struct buffer *out, struct bytes bytes);
