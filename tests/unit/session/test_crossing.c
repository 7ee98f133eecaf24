#include "session/triggers/crossing.h"
#include "support/harness.h"

enum {
    GAUGE,
    RATE
};

// A character for each second: ^ beyond, _ near, ? a gap, and a space for no reading at all. In the
// result, ! is a crossing.
static void assert_fires(int kind, unsigned hold_s, const char *readings, const char *expected)
{
    struct crossing crossing = {0};
    char fired[32] = "";
    uint64_t previous_ns = 0;
    for (size_t i = 0; readings[i]; i++) {
        // Each is a little less late than the last.
        uint64_t time_ns = (i + 1) * NS_PER_SECOND + (30 - i) * NS_PER_MS;
        enum crossing_side side = readings[i] == '^'   ? SIDE_BEYOND
                                  : readings[i] == '_' ? SIDE_NEAR
                                                       : SIDE_UNKNOWN;
        struct crossing_reading reading = {side, time_ns, previous_ns, kind == RATE};
        bool fires =
            readings[i] != ' ' && crossing_update(&crossing, reading, hold_s * NS_PER_SECOND);
        crossing.is_spent |= fires;
        fired[i] = fires ? '!' : '.';
        previous_ns = time_ns;
    }
    assert_string_equal(fired, expected);
}

TEST(a_crossing_counts_once_until_the_counter_has_come_back)
{
    assert_fires(GAUGE, 0, "^^^_^^__^", "!...!...!");
}

TEST(a_rate_covers_the_interval_before_it_and_a_gauge_does_not)
{
    assert_fires(RATE, 3, "_^^^^^", "...!..");
    assert_fires(GAUGE, 3, "_^^^^^", "....!.");
}

TEST(one_value_on_the_near_side_starts_the_time_again)
{
    assert_fires(RATE, 3, "^^_^^_^^^", "........!");
}

TEST(the_time_of_a_gap_or_an_absence_does_not_count)
{
    assert_fires(RATE, 3, "^^?^^ ^^^", "........!");
    assert_fires(GAUGE, 0, "_??_ ?", "......");
}

TEST(a_gap_is_no_way_back)
{
    assert_fires(RATE, 0, "^?^ ^_^", "!.....!");
}
