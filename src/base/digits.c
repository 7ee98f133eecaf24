#include "base/digits.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/numbers.h"

static const char hex_digits[] = "0123456789abcdef";

#define ONES(p) p "0" p "1" p "2" p "3" p "4" p "5" p "6" p "7" p "8" p "9"
#define TENS(p)                                                                                    \
    ONES(p "0")                                                                                    \
    ONES(p "1")                                                                                    \
    ONES(p "2") ONES(p "3") ONES(p "4") ONES(p "5") ONES(p "6") ONES(p "7") ONES(p "8") ONES(p "9")
#define HUNDREDS(p)                                                                                \
    TENS(p "0")                                                                                    \
    TENS(p "1")                                                                                    \
    TENS(p "2") TENS(p "3") TENS(p "4") TENS(p "5") TENS(p "6") TENS(p "7") TENS(p "8") TENS(p "9")

// clang-format off
// "0000", "0001" and so on, with room to read four bytes from any digit.
const char four_digits[] =
    HUNDREDS("0") HUNDREDS("1") HUNDREDS("2") HUNDREDS("3") HUNDREDS("4")
    HUNDREDS("5") HUNDREDS("6") HUNDREDS("7") HUNDREDS("8") HUNDREDS("9") "  ";
// clang-format on

char *write_long_decimal(char *out, uint64_t value)
{
    uint64_t high = value / TEN_TO_THE_EIGHTH;
    out = high < TEN_TO_THE_EIGHTH
              ? write_short_decimal(out, (uint32_t)high)
              : write_eight_digits(write_short_decimal(out, (uint32_t)(high / TEN_TO_THE_EIGHTH)),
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
