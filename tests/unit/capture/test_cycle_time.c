#include "base/numbers.h"
#include "capture/collectors/timer/cycle_time.h"
#include "support/harness.h"

#define CYCLES_PER_SAMPLE 4000000

struct outcome {
    uint64_t by_counter, by_timer; // Periods.
};

// `busy_of` in each ten ticks are busy, at `ghz`.
static struct outcome run(struct cycle_time *time, unsigned ticks, unsigned busy_of, uint64_t ghz)
{
    struct outcome outcome = {0};
    uint64_t cycles = 0;
    for (unsigned tick = 0; tick < ticks; tick++) {
        bool is_idle = tick % 10 >= busy_of;
        outcome.by_timer += cycle_time_tick(time, 1, is_idle);
        for (cycles += is_idle ? 0 : ghz * NS_PER_MS; cycles >= CYCLES_PER_SAMPLE;
             cycles -= CYCLES_PER_SAMPLE)
            outcome.by_counter += cycle_time_sample(time, CYCLES_PER_SAMPLE, false);
    }
    return outcome;
}

TEST(samples_add_up_to_the_busy_time_at_any_frequency)
{
    struct cycle_time time = cycle_time_make(NS_PER_MS, 4);
    static const uint64_t frequencies_ghz[] = {4, 1, 3, 5};
    for (size_t i = 0; i < ARRAY_COUNT(frequencies_ghz); i++) {
        struct outcome outcome = run(&time, 20000, 3, frequencies_ghz[i]);
        assert_in_range(outcome.by_counter, 5940, 6060);
        assert_int_equal(outcome.by_timer, 14000);
    }
}

TEST(a_handler_on_an_idle_cpu_takes_its_time_from_the_idle_ticks)
{
    struct cycle_time time = cycle_time_make(NS_PER_MS, 4);
    uint64_t in_handler = 0, idle = 0;
    for (unsigned tick = 0; tick < 1000; tick++) {
        if (tick % 4 == 0)
            in_handler += cycle_time_sample(&time, CYCLES_PER_SAMPLE, true);
        idle += cycle_time_tick(&time, 1, true);
    }
    assert_int_equal(in_handler, 250);
    assert_int_equal(idle, 750);
}

TEST(the_timer_stands_in_while_the_counter_is_silent)
{
    struct cycle_time time = cycle_time_make(NS_PER_MS, 4);
    struct outcome silent = run(&time, 1000, 10, 0), later = run(&time, 5000, 10, 4);
    assert_in_range(silent.by_timer, 930, 1000);
    assert_in_range(later.by_timer, 0, 1);
    assert_in_range(silent.by_timer + later.by_timer + later.by_counter, 5990, 6010);
}
