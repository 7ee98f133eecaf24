#include <inttypes.h>
#include <stdio.h>

#include "analysis/events/values.h"
#include "render/number.h"
#include "support/harness.h"

static void assert_written_as_printf_does(uint64_t value)
{
    char expected[NUMBER_ROOM], text[NUMBER_ROOM];
    snprintf(expected, sizeof(expected), "%" PRIu64, value);
    *write_decimal(text, value) = '\0';
    assert_string_equal(text, expected);
    snprintf(expected, sizeof(expected), "%" PRId64, (int64_t)-value);
    *write_number(text, VALUE_TEXT, FIELD_SIGNED, -value) = '\0';
    assert_string_equal(text, expected);
    snprintf(expected, sizeof(expected), "0x%" PRIx64, value);
    *write_number(text, VALUE_TEXT, FIELD_HEX, value) = '\0';
    assert_string_equal(text, expected);
}

TEST(integers_are_written_as_printf_does)
{
    uint64_t seed = 1;
    for (uint64_t value = 0; value < 20000; value++) {
        assert_written_as_printf_does(value);
        assert_written_as_printf_does(value * 10000);
        assert_written_as_printf_does(random_next(&seed) >> value % 64);
    }
    for (uint64_t power = 10, i = 0; i < 19; i++, power *= 10) {
        assert_written_as_printf_does(power - 1);
        assert_written_as_printf_does(power);
    }
}

TEST(reals_read_back_as_the_same_bits)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        char text[NUMBER_ROOM];
        uint64_t bits = random_next(&seed);
        enum field_kind kind = i % 2 ? FIELD_FLOAT : FIELD_DOUBLE;
        *write_number(text, VALUE_TEXT, kind, bits) = '\0';
        double read = kind == FIELD_FLOAT ? strtof(text, NULL) : strtod(text, NULL);
        assert_true(read == event_real(kind, bits) || strcmp(text, "NaN") == 0);
    }
}

static void assert_six_places_as_printf(double value)
{
    AUTO_VECTOR struct buffer text = {0};
    char expected[64];
    snprintf(expected, sizeof(expected), "%.6f", value);
    append_plain_number(&text, COLUMN_SECONDS, real_cell(value));
    assert_string_equal(buffer_text(&text), expected);
}

TEST(six_places_are_rounded_as_printf_does)
{
    uint64_t seed = 1;
    for (unsigned i = 0; i < 20000; i++) {
        double whole = (double)(random_next(&seed) >> (12 + i % 52));
        assert_six_places_as_printf(whole / 1e7);
        assert_six_places_as_printf((whole + 0.5) / 1e6);
        assert_six_places_as_printf(-whole / 1e9);
    }
}

TEST(durations_have_a_unit_that_suits_them)
{
    static const struct {
        uint64_t ns;
        const char *text;
    } cases[] = {{999, "999 ns"},
                 {1005, "1.005 us"},
                 {999999999, "999.999 ms"},
                 {62 * NS_PER_SECOND, "62.000 s"}};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        char text[NUMBER_ROOM];
        *write_duration(text, cases[i].ns) = '\0';
        assert_string_equal(text, cases[i].text);
    }
}
