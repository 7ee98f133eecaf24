#include <inttypes.h>
#include <stdio.h>

#include "analysis/events/values.h"
#include "render/events/lines.h"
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

static void assert_line(enum line_format format, const char *expected)
{
    struct thread_names thread = {10, 11, "app", "a\x1b", true};
    struct stack_frame frames[] = {{"inner", "app", "/src/app.c", 0, 7, true}, {"outer", "app"}};
    struct stream_event event = {
        {12345 * NS_PER_SECOND + 6, 1, 123}, 1, &(struct event_type){"kernel", "wake"}};
    CLEANUP(event_lines_deinit)
    struct event_lines lines = {format, &(struct listing_options){.with_details = false}};
    event_lines_add(&lines,
                    &(struct event_entry){&event, &thread, &(struct stack_frames){frames, 2}});
    assert_string_equal(buffer_text(&lines.out), expected);
}

TEST(each_format_has_the_stack)
{
    assert_line(LINES_TEXT,
                "12345.000000006  [123]  a\\x1b                10/11       kernel:wake\n"
                "        inner (inlined)  app  app.c:7\n"
                "        outer  app");
    assert_line(LINES_JSON, "{\"time_ns\":12345000000006,\"cpu\":123,\"pid\":10,\"tid\":11,"
                            "\"provider\":\"kernel\",\"event\":\"wake\",\"fields\":{},"
                            "\"stack\":[\"inner\",\"outer\"]}");
    assert_line(LINES_CSV, "12345000000006,123,10,11,kernel,wake,\"{}\",,,\"outer;inner\"");
}
