#include "model/event_feed.h"
#include "support/harness.h"
#include "support/memory_trace.h"
#include "trace_writer/event_encoder.h"

static const struct event_field fields[] = {{"number", FIELD_SIGNED}, {"text", FIELD_TEXT}};
static const struct event_type sample_type = {"Acme", "Thing", 4, OPCODE_NONE, 1, 2, fields};

static void define_type(struct memory_trace *trace)
{
    AUTO_VECTOR struct buffer encoded = {0};
    event_type_encode_fields(&sample_type, &encoded);
    WRITE_ROW(trace, TRACE_EVENT_TYPES, event_type, .id = 1, .provider = "Acme", .name = "Thing",
              .fields = buffer_bytes(&encoded));
}

// Events at `first_ns` and every `step_ns` after it, each holding the negative of its time.
static struct trace_event_block pack(struct event_encoder *encoder, uint64_t first_ns,
                                     uint64_t step_ns, unsigned count)
{
    struct event_layout layout = event_type_layout(&sample_type, 1);
    for (uint64_t i = 0, time_ns = first_ns; i < count; i++, time_ns += step_ns) {
        struct event_value values[] = {event_number(-time_ns), event_text(i % 2 ? "odd" : "")};
        event_encoder_add(encoder, &layout, &(struct event_context){time_ns, 0, time_ns % 3},
                          values);
    }
    return event_encoder_take(encoder);
}

static void write_block(struct memory_trace *trace, struct trace_event_block block)
{
    trace_write(trace->writer, TRACE_EVENT_BLOCKS, &block);
}

TEST(overlapping_blocks_are_read_in_order_of_time)
{
    CLEANUP(event_encoder_deinit) struct event_encoder encoder = {0};
    struct memory_trace trace = memory_trace_start(0);
    define_type(&trace);
    for (uint64_t lane = 7; lane-- > 0;)
        write_block(&trace, pack(&encoder, lane, 7, 100));
    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);

    CLEANUP(event_feed_deinit) struct event_feed feed;
    event_feed_init(&feed, model, false);
    uint64_t time_ns = 0;
    for (const struct stream_event *event;
         event_feed_next(&feed) == FEED_EVENT && (event = feed.event); time_ns++) {
        assert_string_equal(event->type->name, "Thing");
        assert_int_equal(event->context.time_ns, time_ns);
        assert_int_equal(event->context.cpu, time_ns % 3);
        assert_int_equal(event->values[0].number, -time_ns);
        assert_int_equal(event->values[1].size, time_ns / 7 % 2 ? 3 : 0);
    }
    assert_int_equal(time_ns, 700);
}

TEST(events_of_a_lost_type_still_count)
{
    CLEANUP(event_encoder_deinit) struct event_encoder encoder = {0};
    struct memory_trace trace = memory_trace_start(0);
    write_block(&trace, pack(&encoder, 0, 1, 10));
    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);

    CLEANUP(event_feed_deinit) struct event_feed feed;
    event_feed_init(&feed, model, false);
    unsigned count = 0;
    for (const struct stream_event *event;
         event_feed_next(&feed) == FEED_EVENT && (event = feed.event); count++)
        assert_string_equal(event->type->name, DAMAGED_NAME);
    assert_int_equal(count, 10);
}

TEST(every_event_of_a_cut_block_is_read_or_counted)
{
    CLEANUP(event_encoder_deinit) struct event_encoder encoder = {0};
    struct trace_event_block whole = pack(&encoder, 0, 1000, 20);
    for (size_t size = 0; size < whole.values.size; size++) {
        CLEANUP(event_types_deinit) struct event_types types = {0};
        struct trace_event_block cut = whole;
        cut.values.size = size;

        CLEANUP(event_stream_deinit) struct event_stream stream;
        event_stream_init(&stream, &types, (struct id_limits){1, 1});
        event_stream_add(&stream, &cut, 0);
        uint64_t count = 0;
        while (event_stream_next(&stream))
            count++;
        assert_in_range(count, 0, 19);
        assert_int_equal(count + stream.malformed_events, 20);
    }
}

TEST(long_runs_of_numbers_read_back_whatever_their_count_and_wherever_they_are_cut)
{
    static const struct event_field numbers[] = {{"a"}, {"b"}, {"c"}, {"d"}, {"e"}};
    for (unsigned count = 0; count <= ARRAY_COUNT(numbers); count++) {
        CLEANUP(event_encoder_deinit) struct event_encoder encoder = {0};
        struct event_type type = {"Acme", "Run", .field_count = count, .fields = numbers};
        struct event_layout layout = event_type_layout(&type, 1);
        uint64_t seed = 1;
        for (uint64_t i = 0; i < 500; i++) {
            struct event_value values[MAX_EVENT_FIELDS] = {0};
            for (unsigned field = 0; field < count; field++)
                values[field] = event_number(random_next(&seed) >> i % 64);
            event_encoder_add(&encoder, &layout,
                              &(struct event_context){i * i, 0, (uint32_t)i / 200}, values);
        }
        struct trace_event_block whole = event_encoder_take(&encoder);
        for (size_t sevenths = 1; sevenths <= 7; sevenths++) {
            CLEANUP(event_types_deinit) struct event_types types = {0};
            struct trace_event_block cut = whole;
            cut.values.size = whole.values.size * sevenths / 7;
            *vector_slot(&types.by_id, 1) = type;

            CLEANUP(event_stream_deinit) struct event_stream stream;
            event_stream_init(&stream, &types, (struct id_limits){1, 1});
            event_stream_add(&stream, &cut, 0);
            uint64_t i = 0;
            seed = 1;
            for (const struct stream_event *event; (event = event_stream_next(&stream)); i++) {
                assert_int_equal(event->context.time_ns, i * i);
                assert_int_equal(event->context.cpu, i / 200);
                for (unsigned field = 0; field < count; field++)
                    assert_int_equal(event->values[field].number, random_next(&seed) >> i % 64);
            }
            assert_int_equal(i + stream.malformed_events, 500);
            assert_int_equal(i == 500, cut.values.size == whole.values.size);
        }
    }
}
