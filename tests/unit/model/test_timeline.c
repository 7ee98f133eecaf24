#include "model/timeline.h"
#include "support/harness.h"
#include "support/memory_trace.h"
#include "trace_writer/event_encoder.h"

static const struct event_field state_fields[] = {{"state", FIELD_TEXT},
                                                  {"kernel_function", FIELD_TEXT}};
static const struct event_field waker_fields[] = {
    {"waker", FIELD_TEXT}, {"waker_kind", FIELD_TEXT}, {"waker_tid", FIELD_UNSIGNED}};

enum {
    IN = 1,
    OUT,
    WAKEUP,
    FOUND,
    TYPE_LIMIT
};

static const struct event_type types[TYPE_LIMIT] = {
    [IN] = {.name = EVENT_SWITCH_IN},
    [OUT] = {.name = EVENT_SWITCH_OUT, .field_count = 1, .fields = state_fields},
    [WAKEUP] = {.name = EVENT_WAKEUP, .field_count = 3, .fields = waker_fields},
    [FOUND] = {.name = EVENT_THREAD_STATE, .field_count = 2, .fields = state_fields},
};

struct happening {
    uint64_t time_ns;
    uint32_t type; // 0 ends the list.
    const char *text;
};

static void describe(void *context, const struct span *span)
{
    static const char *const names[] = {"running", "ready", "blocked"};
    struct buffer *text = context;
    buffer_printf(text, "%s%s %lu-%lu", text->count ? ", " : "", names[span->activity],
                  span->start_ns, span->end_ns);
    if (span->waker)
        buffer_printf(text, " by %s", span->waker);
}

// One thread, which lives from `start_ns` until 100.
static void assert_spans(uint64_t start_ns, const struct happening *happenings,
                         const char *expected)
{
    struct memory_trace trace = memory_trace_start(0);
    WRITE_ROW(&trace, TRACE_PROCESSES, process, .id = 1, .pid = 7, .name = "one", .cgroup = "");
    WRITE_ROW(&trace, TRACE_THREADS, thread, 1, 1, 7, start_ns, 100, "one");
    for (uint32_t id = IN; id < TYPE_LIMIT; id++) {
        AUTO_VECTOR struct buffer fields = {0};
        event_type_encode_fields(&types[id], &fields);
        WRITE_ROW(&trace, TRACE_EVENT_TYPES, event_type, .id = id, .provider = KERNEL_PROVIDER,
                  .name = types[id].name, .fields = buffer_bytes(&fields));
    }
    CLEANUP(event_encoder_deinit) struct event_encoder encoder = {0};
    for (const struct happening *next = happenings; next->type; next++) {
        struct event_layout layout = event_type_layout(&types[next->type], next->type);
        struct event_value values[] = {event_text(next->text ?: ""), event_text(""), {{0}}};
        struct event_context context = {next->time_ns, 1, next->type == FOUND ? EVENT_NO_CPU : 0};
        event_encoder_add(&encoder, &layout, &context, values);
    }
    struct trace_event_block block = event_encoder_take(&encoder);
    if (block.count)
        trace_write(trace.writer, TRACE_EVENT_BLOCKS, &block);
    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);

    CLEANUP(string_pool_deinit) struct string_pool texts = {0};
    AUTO_VECTOR struct buffer text = {0};
    CLEANUP(timeline_deinit) struct timeline timeline;
    timeline_init(&timeline, model, &texts);
    for (const struct span *span; (span = timeline_next(&timeline));)
        describe(&text, span);
    assert_string_equal(buffer_text(&text), expected);
}

#define HAPPENINGS(...) ((const struct happening[]){__VA_ARGS__, {0}})

TEST(a_new_thread_is_ready_until_it_runs_and_again_once_it_is_woken_or_preempted)
{
    assert_spans(5,
                 HAPPENINGS({10, IN}, {20, OUT, STATE_SLEEPING}, {50, WAKEUP, "timer"}, {55, IN},
                            {60, OUT, STATE_READY}, {70, IN}),
                 "ready 5-10, running 10-20, blocked 20-50 by timer, ready 50-55, running 55-60, "
                 "ready 60-70, running 70-100");
}

TEST(a_thread_that_was_woken_on_its_way_to_sleep_is_ready_at_once)
{
    assert_spans(5, HAPPENINGS({19, WAKEUP, "other"}, {20, OUT, STATE_SLEEPING}, {30, IN}),
                 "running 5-20, blocked 20-20 by other, ready 20-30, running 30-100");
}

TEST(a_wakeup_that_kept_a_thread_from_sleeping_does_not_end_its_next_sleep)
{
    assert_spans(5,
                 HAPPENINGS({10, WAKEUP, "early"}, {20, OUT, STATE_SLEEPING}, {40, WAKEUP, "late"},
                            {45, IN}),
                 "running 5-20, blocked 20-40 by late, ready 40-45, running 45-100");
}

TEST(a_thread_that_was_there_before_starts_as_it_was_found)
{
    assert_spans(0, HAPPENINGS({1, FOUND, STATE_SLEEPING}), "blocked 0-100");
    assert_spans(0, HAPPENINGS({1, FOUND, STATE_READY}), "running 0-100");
    assert_spans(0, HAPPENINGS({1, FOUND, STATE_READY}, {30, IN}), "ready 0-30, running 30-100");
    assert_spans(0, HAPPENINGS({2, WAKEUP, "other"}, {3, IN}, {4, FOUND, STATE_SLEEPING}),
                 "blocked 0-2 by other, ready 2-3, running 3-100");
}

TEST(switches_after_its_exit_are_not_part_of_its_life)
{
    assert_spans(5, HAPPENINGS({10, IN}, {110, OUT, STATE_EXITED}), "ready 5-10, running 10-100");
}
