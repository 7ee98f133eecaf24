#include "os/cadence.h"
#include "support/harness.h"

TEST(cadence_late_work_does_not_move_later_ticks)
{
    struct cadence cadence = {.start_ns = 7, .interval_ns = 100};
    for (int i = 0; i < 1000; i++)
        cadence_advance(&cadence, cadence_next_ns(&cadence) + 49);
    assert_int_equal(cadence_next_ns(&cadence), 7 + 1001 * 100);
    assert_int_equal(cadence.missed, 0);
}

TEST(cadence_ticks_that_are_gone_or_too_near_are_passed_over)
{
    struct cadence cadence = {.interval_ns = 100};
    cadence_advance(&cadence, 390);
    assert_int_equal(cadence_next_ns(&cadence), 500);
    assert_int_equal(cadence.missed, 3);
}
