#include "base/text.h"
#include "model/event_feed.h"
#include "support/harness.h"
#include "support/memory_trace.h"
#include "trace_writer/circular/circular.h"
#include "trace_writer/event_encoder.h"

#define STEP_NS UINT64_C(1000)
#define STEPS_PER_FLUSH 100

static const struct event_field field = {"time", FIELD_UNSIGNED};
static const struct event_type tick = {"Acme", "Tick", .field_count = 1, .fields = &field};

struct rig {
    struct circular *circular;
    struct trace_writer *writer;
    struct event_encoder encoder;
};

static struct rig rig_start(void)
{
    struct rig rig = {circular_create(MIN_CIRCULAR_SIZE, 0)};
    rig.writer = circular_create_writer(rig.circular);
    AUTO_VECTOR struct buffer fields = {0};
    event_type_encode_fields(&tick, &fields);
    WRITE_ROW(&rig, TRACE_PROPERTIES, property, "start_unix_ns", "1000000");
    WRITE_ROW(&rig, TRACE_EVENT_TYPES, event_type, .id = 1, .provider = "Acme", .name = "Tick",
              .fields = buffer_bytes(&fields));
    return rig;
}

// An event at each step, which holds its own time.
static void write_ticks(struct rig *rig, uint32_t thread, uint64_t first_step, uint64_t count)
{
    struct event_layout layout = event_type_layout(&tick, 1);
    for (uint64_t step = first_step; step < first_step + count; step++)
        event_encoder_add(&rig->encoder, &layout, &(struct event_context){step * STEP_NS, thread},
                          &(struct event_value){.number = step * STEP_NS});
    struct trace_event_block block = event_encoder_take(&rig->encoder);
    trace_write(rig->writer, TRACE_EVENT_BLOCKS, &block);
}

// A thread that is always running, sampled at each step, and loses one sample in each flush.
static void write_samples(struct rig *rig, uint64_t flushes)
{
    for (uint64_t step = 1; step <= flushes * STEPS_PER_FLUSH; step++) {
        uint64_t time_ns = step * STEP_NS;
        WRITE_ROW(rig, TRACE_SAMPLES, sample, time_ns - 1, .period = STEP_NS);
        if (step % STEPS_PER_FLUSH)
            continue;
        WRITE_ROW(rig, TRACE_INCIDENTS, incident, time_ns - 1, INCIDENT_RING_FULL, .count = 1);
        WRITE_ROW(rig, TRACE_USAGE, usage, time_ns, time_ns, time_ns / 4);
        trace_writer_flush(rig->writer);
    }
}

static struct model *rig_finish(struct rig *rig, uint64_t end_ns, struct totals *ret)
{
    trace_writer_flush(rig->writer);
    assert_in_range(circular_held_size(rig->circular), MIN_CIRCULAR_SIZE / 2, MIN_CIRCULAR_SIZE);
    struct memory_trace trace = memory_trace_start(0);
    *ret = circular_write(rig->circular, (struct totals){end_ns}, trace.writer);
    assert_int_equal(ret->overwritten_ns + ret->elapsed_ns, end_ns);
    assert_in_range(ret->overwritten_ns, 1, end_ns - 1);
    event_encoder_deinit(&rig->encoder);
    trace_writer_destroy(rig->writer);
    circular_destroy(rig->circular);
    return memory_trace_load(&trace);
}

static uint64_t sum_incidents(const struct model *model, enum incident_kind kind)
{
    uint64_t count = 0;
    vector_for_each (incident, &model->incidents)
        count += incident->kind == kind ? incident->count : 0;
    return count;
}

static bool has_note(const struct model *model, const char *words)
{
    vector_for_each (incident, &model->incidents)
        if (strstr(incident->text, words))
            return true;
    return false;
}

TEST(samples_losses_and_cpu_time_cover_the_same_span)
{
    struct rig rig = rig_start();
    write_samples(&rig, 500);
    struct totals totals;
    CLEANUP(model_destroyp)
    struct model *model = rig_finish(&rig, STEP_NS * STEPS_PER_FLUSH * 500, &totals);

    assert_int_equal(model->samples.count, totals.elapsed_ns / STEP_NS);
    assert_int_equal(totals.samples, model->samples.count);
    assert_int_equal(model->samples.time_ns[0], STEP_NS - 1);
    assert_int_equal(model->usage.cpu_ns, totals.elapsed_ns);
    assert_int_equal(model->usage.kernel_ns, totals.elapsed_ns / 4);
    assert_int_equal(sum_incidents(model, INCIDENT_RING_FULL), totals.samples / STEPS_PER_FLUSH);
    assert_int_equal(totals.lost_samples, totals.samples / STEPS_PER_FLUSH);
    assert_int_equal(strtoull(model_property(model, "start_unix_ns"), NULL, 10),
                     1000000 + totals.overwritten_ns);
}

TEST(threads_that_are_written_one_after_the_other_cover_the_same_span)
{
    const uint64_t steps = 50000, block_sizes[] = {0, 100, 250, 5000};
    struct rig rig = rig_start();
    for (uint32_t thread = 1; thread < ARRAY_COUNT(block_sizes); thread++) {
        WRITE_ROW(&rig, TRACE_THREADS, thread, .id = thread);
        for (uint64_t step = 0; step < steps; step += block_sizes[thread]) {
            write_ticks(&rig, thread, step, block_sizes[thread]);
            trace_writer_flush(rig.writer);
        }
    }
    struct totals totals;
    CLEANUP(model_destroyp) struct model *model = rig_finish(&rig, steps * STEP_NS, &totals);

    uint64_t counts[ARRAY_COUNT(block_sizes)] = {0};
    CLEANUP(event_feed_deinit) struct event_feed feed;
    event_feed_init(&feed, model, false);
    while (event_feed_next(&feed) == FEED_EVENT) {
        const struct stream_event *event = feed.event;
        assert_int_equal(event->values[0].number, event->context.time_ns + totals.overwritten_ns);
        counts[event->context.thread]++;
    }
    for (uint32_t thread = 1; thread < ARRAY_COUNT(block_sizes); thread++)
        assert_int_equal(counts[thread], totals.elapsed_ns / STEP_NS);
    assert_int_equal(totals.events, 3 * counts[1]);
    assert_true(counts[1] > 1000);
}

TEST(what_bears_on_the_rest_outlives_its_time)
{
    const uint64_t end_ns = STEP_NS * STEPS_PER_FLUSH * 500;
    struct rig rig = rig_start();
    WRITE_ROW(&rig, TRACE_THREADS, thread, .id = 1, .start_ns = 5, .name = "early");
    WRITE_ROW(&rig, TRACE_THREADS, thread, .id = 2, .start_ns = end_ns - 9, .end_ns = end_ns - 2);
    WRITE_ROW(&rig, TRACE_INCIDENTS, incident, 0, INCIDENT_NOTE, .text = "user time only");
    WRITE_ROW(&rig, TRACE_INCIDENTS, incident, 9, INCIDENT_TASKS_LOST, .count = 3);
    WRITE_ROW(&rig, TRACE_INCIDENTS, incident, 9, INCIDENT_EVENTS_LOST, .count = 5, .span_ns = 10);
    WRITE_ROW(&rig, TRACE_INCIDENTS, incident, 9, INCIDENT_EVENTS_LOST, .count = 70,
              .span_ns = end_ns - 9);
    write_samples(&rig, 500);
    struct totals totals;
    CLEANUP(model_destroyp) struct model *model = rig_finish(&rig, end_ns, &totals);

    assert_string_equal(model->threads.items[1].name, "early");
    assert_int_equal(model->threads.items[1].start_ns, 0);
    assert_int_equal(model->threads.items[2].end_ns, totals.elapsed_ns - 2);
    assert_true(has_note(model, "user time only"));
    assert_int_equal(sum_incidents(model, INCIDENT_TASKS_LOST), 3);
    assert_int_equal(sum_incidents(model, INCIDENT_EVENTS_LOST), 70);
    assert_true(has_note(model, "up to 70 of the losses"));
}
