#include "base/digits.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/numbers.h"

#define ZERO_CHARACTERS UINT64_C(0x3030303030303030)
#define TEN_TO_THE_EIGHTH 100000000

static const char hex_digits[] = "0123456789abcdef";

// A digit in each byte, the first in the lowest. Halves, quarters and eighths are split at once.
static inline uint64_t eight_digits(uint32_t value)
{
    uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
    uint64_t tens = (quarters * 103 >> 10) & 0x000f000f000f000f;
    return tens | (quarters - 10 * tens) << 8;
}

char *write_eight_digits(char *out, uint32_t value)
{
    uint64_t text = eight_digits(value) + ZERO_CHARACTERS;
    return mempcpy(out, &text, sizeof(text));
}

static inline char *write_leading_digits(char *out, uint32_t value)
{
    uint64_t digits = eight_digits(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    uint64_t text = (digits + ZERO_CHARACTERS) >> 8 * zeros;
    memcpy(out, &text, sizeof(text));
    return out + sizeof(text) - zeros;
}

char *write_decimal(char *out, uint64_t value)
{
    if (value < 10) {
        *out = (char)('0' + value);
        return out + 1;
    }
    if (value < TEN_TO_THE_EIGHTH)
        return write_leading_digits(out, (uint32_t)value);
    uint64_t high = value / TEN_TO_THE_EIGHTH;
    if (high < TEN_TO_THE_EIGHTH)
        out = write_leading_digits(out, (uint32_t)high);
    else
        out = write_eight_digits(write_leading_digits(out, (uint32_t)(high / TEN_TO_THE_EIGHTH)),
                                 (uint32_t)(high % TEN_TO_THE_EIGHTH));
    return write_eight_digits(out, (uint32_t)(value % TEN_TO_THE_EIGHTH));
}

char *write_duration(char *out, uint64_t ns)
{
    static const char *const units[] = {" us", " ms", " s"};
    if (ns < NS_PER_US)
        return stpcpy(write_decimal(out, ns), " ns");
    size_t unit = (ns >= NS_PER_MS) + (ns >= NS_PER_SECOND);
    uint64_t thousandths = ns / (unit == 2 ? NS_PER_MS : unit == 1 ? NS_PER_US : 1);
    char *point = write_decimal(out, thousandths / 1000);
    out = write_decimal(point, 1000 + thousandths % 1000);
    *point = '.';
    return stpcpy(out, units[unit]);
}

char *write_hex(char *out, uint64_t value)
{
    out = stpcpy(out, "0x");
    for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
        *out++ = hex_digits[value >> shift & 15];
    return out;
}

char *write_real(char *out, double value, bool is_single)
{
    if (!isfinite(value))
        return stpcpy(out, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
    for (int digits = is_single ? FLT_DIG : DBL_DIG;; digits++) {
        int length = snprintf(out, NUMBER_ROOM - sizeof(".0"), "%.*g", digits, value);
        if (digits == DBL_DECIMAL_DIG ||
            (is_single ? strtof(out, NULL) : strtod(out, NULL)) == value)
            return out + length;
    }
}

char *write_double(char *out, double value)
{
    // Most values of counters are whole, and printf would be most of the cost of a row.
    bool is_whole =
        value >= 0 && value <= (double)LARGEST_JSON_INTEGER && value == (double)(uint64_t)value;
    return is_whole ? write_decimal(out, (uint64_t)value) : write_real(out, value, false);
}

void append_hex_bytes(struct buffer *out, struct bytes bytes)
{
    char *next = buffer_room(out, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        *next++ = hex_digits[bytes.data[i] >> 4];
        *next++ = hex_digits[bytes.data[i] & 15];
    }
    buffer_end_at(out, next);
}
