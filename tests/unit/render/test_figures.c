#include "render/counters/figures.h"
#include "support/harness.h"

TEST(a_figure_below_a_power_of_ten_does_not_read_as_it)
{
    assert_string_equal(brief_figure(99.957).text, "99.96");
    assert_string_equal(brief_figure(99.996).text, "99.996");
    assert_string_equal(brief_figure(99.99999999).text, "99.99999");
    assert_string_equal(brief_figure(-99.99999999).text, "-99.9999");
    assert_string_equal(brief_figure(0.99996).text, "0.99996");
    assert_string_equal(brief_figure(999.97).text, "999.97");
    assert_string_equal(brief_figure(999999.75).text, "999999.8");
    assert_string_equal(brief_figure(100).text, "100");
    assert_string_equal(brief_figure(0).text, "0");
}

TEST(a_figure_of_any_size_fits_its_column)
{
    assert_string_equal(brief_figure(399e9).text, "399.0G");
    double size = 1e-30;
    for (int power = -30; power < 60; power++, size *= 10) {
        const double values[] = {size, -size, size * 0.9999999, size * -0.9999999, size * -3.99};
        for (size_t i = 0; i < ARRAY_COUNT(values); i++)
            assert_in_range(strlen(brief_figure(values[i]).text), 1, FIGURE_WIDTH);
    }
}
