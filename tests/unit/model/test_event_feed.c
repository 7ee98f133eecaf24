#include "model/event_feed.h"
#include "model/stack_frames.h"
#include "os/file.h"
#include "support/harness.h"
#include "support/memory_trace.h"
#include "trace_file/input_file.h"
#include "trace_file/threads.h"
#include "trace_writer/event_encoder.h"

static const struct event_field fields[] = {{"number", FIELD_UNSIGNED}, {"text", FIELD_TEXT}};
static const struct event_type thing = {"Acme", "Thing", .field_count = 2, .fields = fields};

static struct memory_trace start_trace(void)
{
    struct memory_trace trace = memory_trace_start(0);
    AUTO_VECTOR struct buffer encoded = {0};
    event_type_encode_fields(&thing, &encoded);
    WRITE_ROW(&trace, TRACE_EVENT_TYPES, event_type, .id = 1, .provider = "Acme", .name = "Thing",
              .fields = buffer_bytes(&encoded));
    return trace;
}

// Of any length as a varint.
static uint64_t number_at(uint64_t time_ns)
{
    return hash_integer(time_ns) >> time_ns % 64;
}

// A chunk of events at `first_ns` and every `step_ns` after it.
static void write_run(struct memory_trace *trace, uint64_t first_ns, uint64_t step_ns,
                      unsigned count, uint32_t stack)
{
    CLEANUP(event_encoder_deinit) struct event_encoder encoder = {0};
    struct event_layout layout = event_type_layout(&thing, 1);
    for (uint64_t time_ns = first_ns; count--; time_ns += step_ns)
        event_encoder_add(
            &encoder, &layout, &(struct event_context){time_ns, 0, 0, stack, STACK_TOO_DEEP},
            (struct event_value[]){event_number(number_at(time_ns)), event_text("text")});
    struct trace_event_block block = event_encoder_take(&encoder);
    trace_write(trace->writer, TRACE_EVENT_BLOCKS, &block);
    trace_writer_flush(trace->writer);
}

static void close_feed(struct event_feed *feed)
{
    event_feed_deinit(feed);
    model_destroy((struct model *)feed->model);
}

static void open_feed(struct memory_trace *trace, struct event_feed *feed)
{
    event_feed_init(feed, memory_trace_load(trace), true);
}

static void assert_event_at(const struct event_feed *feed, uint64_t time_ns)
{
    const struct stream_event *event = feed->event;
    assert_int_equal(event->context.time_ns, time_ns);
    assert_int_equal(event->values[0].number, number_at(time_ns));
    assert_memory_equal(event->values[1].data, "text", event->values[1].size);
}

TEST(a_files_chunks_and_losses_are_merged_by_time)
{
    struct memory_trace trace = start_trace();
    write_run(&trace, 1000, 1, 1000, 0);
    write_run(&trace, 1, 2, 250, 0);
    write_run(&trace, 0, 2, 250, 0);
    for (uint64_t lane = 0; lane < 5; lane++)
        write_run(&trace, 500 + lane, 5, 100, 0);
    const uint64_t loss_times[] = {0, 999, 1000, 1999};
    for (size_t i = ARRAY_COUNT(loss_times); i-- > 0;)
        WRITE_ROW(&trace, TRACE_INCIDENTS, incident, loss_times[i], INCIDENT_EVENTS_LOST, 0, 5);
    CLEANUP(close_feed) struct event_feed feed;
    open_feed(&trace, &feed);

    size_t losses = 0;
    for (uint64_t time_ns = 0; time_ns < 2000; time_ns++) {
        assert_int_equal(event_feed_next(&feed), FEED_EVENT);
        assert_event_at(&feed, time_ns);
        if (time_ns == loss_times[losses]) {
            assert_int_equal(event_feed_next(&feed), FEED_LOSS);
            assert_int_equal(feed.loss.time_ns, loss_times[losses++]);
        }
    }
    assert_int_equal(event_feed_next(&feed), FEED_END);
}

TEST(a_files_events_are_not_all_held_at_once)
{
    struct memory_trace trace = start_trace();
    for (uint64_t run = 0; run < 50; run++)
        write_run(&trace, run * 10, 1, 10, 0);
    CLEANUP(close_feed) struct event_feed feed;
    open_feed(&trace, &feed);
    uint64_t count = 0;
    for (; event_feed_next(&feed) == FEED_EVENT; count++)
        assert_int_equal(feed.stream.waiting.count + feed.stream.open.count, 1);
    assert_int_equal(count, 500);
}

TEST(live_events_wait_for_a_checkpoint_however_the_bytes_arrive)
{
    struct memory_trace trace = start_trace();
    write_run(&trace, 1, 2, 50, 0);
    write_run(&trace, 0, 2, 25, 0);
    WRITE_ROW(&trace, TRACE_CHECKPOINTS, checkpoint, 49);
    trace_writer_flush(trace.writer);
    write_run(&trace, 50, 2, 25, 0);
    AUTO_VECTOR struct buffer file = memory_trace_finish(&trace);

    for (size_t step = 1; step < file.count; step += 1 + step / 2) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        CLEANUP(event_feed_deinit) struct event_feed feed;
        CLEANUP(model_destroyp) struct model *model = model_create_live();
        event_feed_init(&feed, model, true);
        uint64_t time_ns = 0;
        for (size_t sent = 0; sent < file.count; sent += step) {
            file_write_all(ends[1], file.items + sent, minimum(step, file.count - sent));
            assert_succeeds(event_feed_read(&feed, model, ends[0], "pipe"));
            while (event_feed_next(&feed) == FEED_EVENT)
                assert_event_at(&feed, time_ns++);
        }
        assert_int_equal(time_ns, 50);
        assert_int_equal(event_feed_next(&feed), FEED_WAITING);
        close(ends[1]);
        assert_succeeds(event_feed_read(&feed, model, ends[0], "pipe"));
        while (event_feed_next(&feed) == FEED_EVENT)
            assert_event_at(&feed, time_ns++);
        assert_int_equal(time_ns, 100);
        assert_int_equal(model_health(model).damaged_parts, 0);
        close(ends[0]);
    }
}

TEST(a_stack_has_its_inlined_calls_and_says_what_is_missing)
{
    struct memory_trace trace = start_trace();
    WRITE_ROW(&trace, TRACE_MODULES, module, .id = 1, .path = "/bin/app");
    WRITE_ROW(&trace, TRACE_FUNCTIONS, function, 1, 1, .name = "outer");
    WRITE_ROW(&trace, TRACE_FUNCTIONS, function, 2, 1, .name = "inner");
    WRITE_ROW(&trace, TRACE_FUNCTIONS, function, 3, 1, 0x40, 8);
    WRITE_ROW(&trace, TRACE_FRAMES, frame, 1, 1, 0x10, 1);
    WRITE_ROW(&trace, TRACE_FRAMES, frame, 2, 1, 0x44, 3);
    WRITE_ROW(&trace, TRACE_STACKS, stack, 2, 1, 2);
    WRITE_ROW(&trace, TRACE_STACKS, stack, 3, 2, 1);
    WRITE_ROW(&trace, TRACE_FILES, file, 1, "app.c");
    WRITE_ROW(&trace, TRACE_LOCATIONS, location, 1, 0, 2, 1, 7);
    WRITE_ROW(&trace, TRACE_LOCATIONS, location, 1, 1, 0, 1, 20);
    write_run(&trace, 0, 1, 1, 3);
    CLEANUP(close_feed) struct event_feed feed;
    open_feed(&trace, &feed);
    assert_int_equal(event_feed_next(&feed), FEED_EVENT);

    AUTO_VECTOR struct stack_frames frames = {0};
    model_list_frames(feed.model, feed.event->context.stack, feed.event->context.ending, &frames);
    const char *names[] = {"inner", "outer", "app+0x40", "[damaged]", "[truncated]"};
    assert_int_equal(frames.count, ARRAY_COUNT(names));
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        assert_string_equal(frames.items[i].function, names[i]);
    assert_true(frames.items[0].is_inlined && frames.items[0].line == 7);
    assert_true(!frames.items[1].is_inlined && frames.items[1].line == 20);
}

TEST(every_event_of_a_block_of_noise_is_read_or_counted)
{
    uint64_t seed = 1, written = 0, read = 0;
    struct memory_trace trace = start_trace();
    for (int round = 0; round < 2000; round++) {
        uint8_t noise[4][64];
        struct bytes columns[4];
        for (size_t i = 0; i < ARRAY_COUNT(columns); i++) {
            for (size_t j = 0; j < sizeof(noise[i]); j++)
                noise[i][j] = (uint8_t)(random_next(&seed) >> (i && j % 3 ? 56 : 61));
            columns[i] = (struct bytes){noise[i], (i ? 0 : 20) + random_next(&seed) % 44};
        }
        uint64_t time_ns = random_next(&seed);
        WRITE_ROW(&trace, TRACE_EVENT_BLOCKS, event_block, time_ns, UINT64_MAX, 20, 9, 9,
                  BYTES("\1\2\2"), columns[0], columns[1], columns[2], columns[3]);
        written += 20;
    }
    CLEANUP(close_feed) struct event_feed feed;
    open_feed(&trace, &feed);
    for (; event_feed_next(&feed) == FEED_EVENT; read++) {
        assert_int_equal(feed.event->context.thread + feed.event->context.stack, 0);
        assert_in_range(feed.event->values[1].size, 0, 44);
    }
    assert_in_range(read, 1, written - 1);
    assert_int_equal(read + feed.stream.malformed_events, written);
}

TEST(events_of_one_moment_keep_the_order_of_their_blocks)
{
    for (uint32_t blocks = 1; blocks <= 4; blocks++) {
        struct memory_trace trace = start_trace();
        WRITE_ROW(&trace, TRACE_STACKS, stack, blocks, 0, 1);
        for (uint32_t block = 1; block <= blocks; block++)
            write_run(&trace, 0, 1, 300, block);
        CLEANUP(close_feed) struct event_feed feed;
        open_feed(&trace, &feed);
        for (uint32_t i = 0; i < 300 * blocks; i++) {
            assert_int_equal(event_feed_next(&feed), FEED_EVENT);
            assert_event_at(&feed, i / blocks);
            assert_int_equal(feed.event->context.stack, i % blocks + 1);
        }
    }
}

TEST(a_file_that_shrinks_while_it_is_read_is_damaged)
{
    struct memory_trace trace = start_trace();
    for (uint64_t run = 0; run < 4; run++)
        write_run(&trace, run * 8000, 1, 8000, 0);
    AUTO_VECTOR struct buffer file = memory_trace_finish(&trace);
    AUTO_CLOSE int fd = file_from_memory("trace", buffer_bytes(&file));
    struct trace_reader *reader;
    assert_succeeds(trace_reader_create(fd, "trace", &reader));
    CLEANUP(event_feed_deinit) struct event_feed feed;
    CLEANUP(model_destroyp) struct model *model = model_create(reader, 0);
    event_feed_init(&feed, model, true);
    assert_int_equal(ftruncate(fd, (off_t)file.count * 3 / 8), 0);
    uint64_t count = 0;
    while (event_feed_next(&feed) == FEED_EVENT)
        assert_event_at(&feed, count++);
    assert_int_equal(count, 8000);
    assert_int_equal(model_health(model).damaged_event_blocks, 3);
}

static unsigned started_tasks;

static void *start_and_count(void *(*function)(void *), void *argument)
{
    started_tasks++;
    return thread_runner.start(function, argument);
}

TEST(chunks_that_are_read_ahead_give_the_same_events_and_the_same_damage)
{
    const uint64_t run_length = 20000, runs = 8;
    struct memory_trace trace = start_trace();
    for (uint64_t run = 0; run < runs; run++)
        write_run(&trace, run * run_length, 1, run_length, 0);
    AUTO_VECTOR struct buffer file = memory_trace_finish(&trace);
    file.items[file.count * 11 / 16] ^= 1; // In the middle of the sixth.
    struct trace_reader *reader;
    assert_succeeds(try_reading(buffer_bytes(&file), &reader));
    const struct task_runner runner = {start_and_count, thread_runner.finish};
    trace_reader_use_threads(reader, &runner);
    CLEANUP(model_destroyp) struct model *model = model_create(reader, 0);
    CLEANUP(event_feed_deinit) struct event_feed feed;
    event_feed_init(&feed, model, true);

    uint64_t count = 0;
    for (; event_feed_next(&feed) == FEED_EVENT; count++)
        assert_event_at(&feed, count < 5 * run_length ? count : count + run_length);
    assert_int_equal(count, (runs - 1) * run_length);
    assert_int_equal(started_tasks, 5);
    assert_int_equal(model_health(model).damaged_parts, 1);
}
