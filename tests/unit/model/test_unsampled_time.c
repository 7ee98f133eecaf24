#include "model/unsampled_time.h"
#include "support/harness.h"
#include "support/memory_trace.h"

// Two seconds that were each all CPU time, with this many samples in each.
static struct model *load(uint64_t flags, unsigned first, unsigned second)
{
    struct memory_trace trace = memory_trace_start(0);
    WRITE_ROW(&trace, TRACE_SOURCES, source, 1, "cpu-clock", "ns", NS_PER_MS,
              flags | SOURCE_IRREGULAR);
    for (unsigned i = 0; i < 2000; i++) {
        if (i % 1000 < (i < 1000 ? first : second))
            WRITE_ROW(&trace, TRACE_SAMPLES, sample, i * NS_PER_MS + 1, 1, NS_PER_MS);
        if (i % 1000 == 999)
            WRITE_ROW(&trace, TRACE_USAGE, usage, (i + 1) * NS_PER_MS, (i + 1) * NS_PER_MS);
    }
    return memory_trace_load(&trace);
}

static uint64_t unsampled_ms(struct model *model, uint64_t from_ns, uint64_t to_ns)
{
    const struct model_samples *samples = &model->samples;
    uint64_t sum_ns = 0;
    for (size_t i = 0; i < samples->count; i++) {
        assert_true(i == 0 || samples->time_ns[i - 1] <= samples->time_ns[i]);
        if (samples->mode[i] == MODE_NOT_SAMPLED && samples->time_ns[i] >= from_ns &&
            samples->time_ns[i] < to_ns)
            sum_ns += samples->period[i];
    }
    model_destroy(model);
    return sum_ns / NS_PER_MS;
}

TEST(missing_time_lies_in_the_span_that_lacks_it)
{
    assert_int_equal(unsampled_ms(load(SOURCE_ON_THREADS, 1000, 300), 0, NS_PER_SECOND), 0);
    assert_int_equal(unsampled_ms(load(SOURCE_ON_THREADS, 1000, 300), 0, UINT64_MAX), 700);
    assert_int_equal(unsampled_ms(load(SOURCE_ON_THREADS, 600, 900), 0, NS_PER_SECOND), 400);
}

TEST(a_gap_that_chance_explains_gets_no_row)
{
    assert_int_equal(unsampled_ms(load(SOURCE_ON_THREADS, 990, 990), 0, UINT64_MAX), 0);
    assert_int_equal(unsampled_ms(load(SOURCE_ON_THREADS, 950, 950), 0, UINT64_MAX), 100);
    assert_int_equal(unsampled_ms(load(SOURCE_ON_CPUS, 950, 950), 0, UINT64_MAX), 0);
    assert_int_equal(unsampled_ms(load(SOURCE_ON_CPUS, 800, 800), 0, UINT64_MAX), 400);
}

TEST(a_timer_that_is_not_held_to_the_account_gets_none)
{
    assert_int_equal(unsampled_ms(load(0, 100, 100), 0, UINT64_MAX), 0);
}
