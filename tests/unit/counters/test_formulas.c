#include <math.h>

#include "counters/definition.h"
#include "support/harness.h"

#define SECOND NS_PER_SECOND

// Over two seconds. A gap is NAN.
static double cook(enum counter_formula formula, enum counter_unit unit, struct counter_raw before,
                   struct counter_raw now)
{
    double value;
    struct counter_definition definition = {.formula = formula, .unit = unit};
    return counter_cook(&definition, &before, &now, 2 * SECOND, &value) ? value : NAN;
}

#define of_counts(formula, v0, b0, v1, b1)                                                         \
    cook(formula, COUNTER_UNIT_NONE, counter_known(v0, b0), counter_known(v1, b1))
#define of_times(formula, v0, b0, v1, b1)                                                          \
    cook(formula, COUNTER_UNIT_SECONDS, counter_known(v0, b0), counter_known(v1, b1))

TEST(each_formula_gives_what_pdh_defines)
{
    assert_true(of_counts(COUNTER_RAW, 9, 0, (uint64_t)-4, 0) == -4);
    assert_true(of_counts(COUNTER_DELTA, 10, 0, 40, 0) == 30);
    assert_true(of_counts(COUNTER_RATE, 10, 0, 40, 0) == 15);
    assert_true(of_counts(COUNTER_FRACTION, 9, 9, 1, 4) == 25);
    assert_true(of_counts(COUNTER_SAMPLE_FRACTION, 10, 10, 11, 14) == 25);
    assert_true(of_counts(COUNTER_AVERAGE, 100, 1, 400, 5) == 75);
    assert_true(of_times(COUNTER_AVERAGE_TIMER, SECOND, 1, 3 * SECOND, 5) == 0.5);
    assert_true(of_times(COUNTER_ELAPSED, 0, 0, SECOND, 8 * SECOND) == 7);
    assert_true(of_times(COUNTER_TIMER, SECOND, 0, 4 * SECOND, 0) == 150);
    assert_true(of_times(COUNTER_INVERSE_TIMER, 0, 0, SECOND / 2, 0) == 75);
}

TEST(a_change_is_exact_however_large_the_counts_are)
{
    assert_true(of_counts(COUNTER_DELTA, UINT64_MAX - 3, 0, UINT64_MAX, 0) == 3);
}

TEST(an_average_of_nothing_is_zero_and_a_share_of_nothing_is_a_gap)
{
    assert_true(of_counts(COUNTER_AVERAGE, 5, 5, 5, 5) == 0);
    assert_true(isnan(of_counts(COUNTER_SAMPLE_FRACTION, 5, 5, 5, 5)));
    assert_true(isnan(of_counts(COUNTER_FRACTION, 0, 0, 5, 0)));
}

TEST(a_value_or_a_base_that_goes_back_is_a_gap)
{
    for (enum counter_formula formula = 0; formula <= COUNTER_INVERSE_TIMER; formula++) {
        if (!counter_is_cumulative(formula))
            continue;
        assert_true(isnan(of_counts(formula, UINT32_MAX, 1, 5, 2)));
        assert_true(isnan(of_counts(formula, UINT64_MAX, 1, 5, 2)));
        assert_true(isnan(cook(formula, 0, (struct counter_raw){0}, counter_known(5, 2))));
        assert_int_equal(!!isnan(of_counts(formula, 1, 9, 5, 2)), counter_has_base(formula));
    }
}
