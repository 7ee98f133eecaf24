#include "capture/preparation.h"
#include "support/harness.h"

TEST(workers_follow_the_cpus_and_the_rate)
{
    struct plan usual = {.timer_period_ns = NS_PER_SECOND / DEFAULT_FREQUENCY_HZ};
    struct plan fast = {.timer_period_ns = NS_PER_SECOND / 10000};
    assert_int_equal(workers_for_cpus(&fast, 2, 2), 1);
    assert_int_equal(workers_for_cpus(&fast, 15, 15), 1);
    assert_int_equal(workers_for_cpus(&fast, 16, 16), 2);
    assert_int_equal(workers_for_cpus(&usual, 32, 32), 1);
    assert_int_equal(workers_for_cpus(&usual, 256, 256), 8);
    assert_int_equal(workers_for_cpus(&fast, 256, 256), 32);
    assert_int_equal(workers_for_cpus(&fast, 256, 4), 1);
    assert_int_equal(workers_for_cpus(&(struct plan){0}, 256, 256), 1);
}
