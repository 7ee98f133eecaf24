#include "session/triggers/live_activities.h"
#include "support/harness.h"

// Returns the duration of the activity that it completes, or 0.
static uint64_t add(struct live_activities *activities, uint64_t from_ns, enum event_opcode opcode,
                    uint32_t thread, uint64_t time_ns)
{
    const struct event_type type = {"Shop", "Order", .opcode = opcode};
    struct activity_end end = {time_ns, 7, .thread = thread};
    uint64_t duration_ns;
    return live_activities_add(activities, from_ns,
                               &(struct stream_event){.type = &type, .type_id = opcode}, &end,
                               &duration_ns)
               ? duration_ns
               : 0;
}

TEST(a_stop_may_come_before_its_start_on_another_thread)
{
    CLEANUP(live_activities_deinit) struct live_activities activities = {0};
    assert_int_equal(add(&activities, 0, OPCODE_STOP, 2, 500), 0);
    assert_int_equal(add(&activities, 0, OPCODE_START, 1, 100), 400);
}

TEST(a_stop_from_before_a_start_is_not_its_end)
{
    CLEANUP(live_activities_deinit) struct live_activities activities = {0};
    assert_int_equal(add(&activities, 0, OPCODE_STOP, 1, 50), 0);
    assert_int_equal(add(&activities, 0, OPCODE_START, 1, 100), 0);
    assert_int_equal(add(&activities, 0, OPCODE_STOP, 1, 130), 30);
}

TEST(no_start_outlasts_a_time_that_was_passed_over)
{
    CLEANUP(live_activities_deinit) struct live_activities activities = {0};
    assert_int_equal(add(&activities, 0, OPCODE_START, 1, 100), 0);
    assert_int_equal(add(&activities, 900, OPCODE_STOP, 1, 1000), 0);
}
