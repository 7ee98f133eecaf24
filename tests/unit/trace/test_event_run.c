#include "support/harness.h"
#include "trace_writer/event_run.h"

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return *state >> (*state >> 58);
}

// Both take the same events, of three types and every size of number, until the block is full.
TEST(a_run_packs_exactly_what_the_encoder_does)
{
    for (uint32_t most_fields = 1; most_fields <= MAX_EVENT_FIELDS; most_fields *= 4) {
        CLEANUP(event_encoder_deinit) struct event_encoder plain = {0};
        CLEANUP(event_encoder_deinit) struct event_encoder quick = {0};
        struct event_context context = {0};
        uint64_t seed = most_fields, by_run = 0, numbers[MAX_EVENT_FIELDS];
        for (bool full = false; !full;) {
            uint32_t type = 1 + next_random(&seed) % 3;
            struct event_layout layout = {type, most_fields * (type - 1) / 2};
            struct event_value values[MAX_EVENT_FIELDS];
            for (unsigned i = 0; i < layout.field_count; i++)
                values[i] = event_number(numbers[i] = next_random(&seed));
            context.time_ns += next_random(&seed) % 1000;
            full = !event_encoder_accepts(&plain, context.time_ns);
            bool added = false;
            if (quick.block.count) {
                struct event_run run = event_run_open(&quick);
                added = event_run_add(&run, type, layout.field_count, context.time_ns, numbers);
                event_run_close(&run, &quick);
            }
            by_run += added;
            if (!full)
                event_encoder_add(&plain, &layout, &context, values);
            if (!full && !added)
                event_encoder_add(&quick, &layout, &context, values);
        }
        struct trace_event_block expected = event_encoder_take(&plain);
        struct trace_event_block block = event_encoder_take(&quick);
        assert_int_equal(by_run, expected.count - 3);
        assert_int_equal(block.count, expected.count);
        assert_int_equal(block.last_ns, expected.last_ns);
        assert_true(bytes_equal(block.tags, expected.tags));
        assert_true(bytes_equal(block.times, expected.times));
        assert_true(bytes_equal(block.values, expected.values));
    }
}
