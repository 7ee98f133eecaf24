#include <time.h>

#include "base/numbers.h"
#include "select/clock_time.h"
#include "support/harness.h"

#define HOUR_NS (3600 * NS_PER_SECOND)
// 2026-03-28T00:00Z, the day before the clocks go forward in Europe.
#define MIDNIGHT_NS (UINT64_C(1774656000) * NS_PER_SECOND)
#define REFUSED (-99.0)

struct hours {
    double from, to;
};

// The trace and the result are in hours after that midnight. A missing end is the trace's own.
static struct hours resolve(const char *from, const char *to, struct hours trace)
{
    struct clock_time times[2] = {0};
    if (from)
        assert_succeeds(clock_time_parse(from, &times[0]));
    if (to)
        assert_succeeds(clock_time_parse(to, &times[1]));
    struct clock_span whole = {MIDNIGHT_NS + (uint64_t)(trace.from * HOUR_NS),
                               MIDNIGHT_NS + (uint64_t)(trace.to * HOUR_NS)},
                      span;
    if (!succeeds(clock_times_resolve(&times[0], &times[1], whole, &span)))
        return (struct hours){REFUSED, REFUSED};
    return (struct hours){
        from ? (double)(int64_t)(span.from_unix_ns - MIDNIGHT_NS) / HOUR_NS : trace.from,
        to ? (double)(int64_t)(span.to_unix_ns - MIDNIGHT_NS) / HOUR_NS : trace.to};
}

TEST(a_time_of_day_is_the_latest_such_time_in_the_trace)
{
    static const struct {
        const char *from, *to;
        struct hours trace, expected;
    } cases[] = {
        {"10:30Z", "11:00Z", {10, 12}, {10.5, 11}},
        {"10:30Z", "11:00Z", {0, 60}, {58.5, 59}},
        {"14:00Z", "15:00Z", {0, 60}, {38, 39}},
        {"11:30Z", "13:00Z", {0, 60}, {59.5, 61}},
        {"09:00Z", NULL, {10, 12}, {9, 12}},
        {NULL, "13:00Z", {10, 12}, {10, 13}},
        {"23:30Z", "00:30Z", {20, 26}, {23.5, 24.5}},
        {"2026-03-28T10:00Z", "11:00Z", {0, 60}, {10, 11}},
        {"10:00Z", "2026-03-28 11:00Z", {0, 60}, {10, 11}},
        {"16:00+05:30", "03:00-0800", {10, 12}, {10.5, 11}},
        {"13:00Z", NULL, {10, 12}, {REFUSED, REFUSED}},
        {NULL, "09:00Z", {10, 12}, {REFUSED, REFUSED}},
        {"11:00Z", "10:30Z", {10, 12}, {REFUSED, REFUSED}},
        {"2026-03-27T10:00Z", "11:00Z", {10, 12}, {REFUSED, REFUSED}},
        // These are in Berlin, which is an hour ahead until 01:00Z on the 29th, and then two.
        {"12:00", "13:00", {0, 20}, {11, 12}},
        {"12:00", "13:00", {0, 40}, {34, 35}},
        {"2026-03-29", "04:00", {0, 40}, {23, 26}},
    };
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
    tzset();
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct hours found = resolve(cases[i].from, cases[i].to, cases[i].trace);
        if (found.from != cases[i].expected.from || found.to != cases[i].expected.to)
            fail_msg("case %zu gives %g to %g", i, found.from, found.to);
    }
    unsetenv("TZ");
    tzset();
}

TEST(a_malformed_time_of_day_is_refused)
{
    static const char *const texts[] = {"25:00",      "10:61",  "10:",       "2:30pm", "2026-02-30",
                                        "28-03-2026", "10:00+", "10:00 CET", "-10:00", "10:30.5"};
    for (size_t i = 0; i < ARRAY_COUNT(texts); i++)
        if (!looks_like_clock_time(texts[i]) ||
            succeeds(clock_time_parse(texts[i], &(struct clock_time){0})))
            fail_msg("%s is not refused as a time of day", texts[i]);
}
