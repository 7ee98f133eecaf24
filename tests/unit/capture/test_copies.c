#include "capture/copier/copies.h"
#include "capture/copier/layout.h"
#include "support/harness.h"

#define TID 7
#define SP 0x7000
#define PC 0x400

// All copies have the same thread and registers, so only their order tells them apart.
struct rig {
    struct perf_event_mmap_page control;
    uint64_t words[512];
    struct ring ring;
    struct copies copies;
};

static void rig_init(struct rig *rig)
{
    *rig = (struct rig){.ring = {.control = &rig->control,
                                 .data = (const uint8_t *)rig->words,
                                 .size = sizeof(rig->words)},
                        .copies.ring = &rig->ring};
}

static void put(struct rig *rig, const void *record, size_t size)
{
    memcpy((char *)rig->words + rig->control.data_head, record, size);
    rig->control.data_head += size;
}

// Its one word of stack is its time.
static void put_copy(struct rig *rig, uint64_t time_ns)
{
    struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        uint64_t time_ns;
        struct copy_chunk chunk;
        uint64_t word;
    } record = {{PERF_RECORD_SAMPLE, 0, sizeof(record)},
                TID,
                TID,
                time_ns,
                {0, CHUNK_FIRST | CHUNK_LAST, 0, SP, PC, SP, sizeof(uint64_t)},
                time_ns};
    put(rig, &record, sizeof(record));
}

static void put_loss(struct rig *rig)
{
    struct perf_event_header header = {PERF_RECORD_LOST, 0, sizeof(header)};
    put(rig, &header, sizeof(header));
}

// The time of the copy that a record gets, or 0.
static uint64_t take(struct rig *rig, const char *consumer, enum copy_timing timing,
                     uint64_t time_ns)
{
    struct copied_stack stack = copies_take(
        &rig->copies, consumer, (struct copy_key){{.tid = TID}, time_ns, SP, PC, timing});
    return stack.chunk_count ? ring_word(stack.ring, stack.chunks[0].offset) : 0;
}

static const char one[] = "one", other[] = "other";

TEST(a_record_gets_the_copy_on_its_side_and_shares_it_with_other_streams)
{
    struct rig rig;
    rig_init(&rig);
    for (uint64_t time_ns = 10; time_ns <= 30; time_ns += 10)
        put_copy(&rig, time_ns);
    assert_int_equal(take(&rig, one, COPY_BEFORE_RECORD, 11), 10);
    assert_int_equal(take(&rig, other, COPY_BEFORE_RECORD, 12), 10);
    assert_int_equal(take(&rig, one, COPY_AFTER_RECORD, 19), 20);
    assert_int_equal(take(&rig, one, COPY_AFTER_RECORD, 21), 30);
    copies_deinit(&rig.copies);
}

TEST(a_record_whose_copy_was_lost_gets_no_later_one)
{
    struct rig rig;
    rig_init(&rig);
    put_copy(&rig, 10);
    put_loss(&rig);
    put_copy(&rig, 40);
    put_copy(&rig, 50);
    assert_int_equal(take(&rig, one, COPY_AFTER_RECORD, 9), 10);
    assert_int_equal(take(&rig, one, COPY_AFTER_RECORD, 19), 0);
    assert_int_equal(take(&rig, one, COPY_AFTER_RECORD, 29), 0);
    assert_int_equal(take(&rig, one, COPY_AFTER_RECORD, 49), 50);
    copies_deinit(&rig.copies);
}

TEST(nor_an_earlier_one_though_streams_take_turns)
{
    struct rig rig;
    rig_init(&rig);
    put_copy(&rig, 10);
    assert_int_equal(take(&rig, one, COPY_BEFORE_RECORD, 11), 10);
    assert_int_equal(take(&rig, other, COPY_BEFORE_RECORD, 12), 10);
    assert_int_equal(take(&rig, one, COPY_BEFORE_RECORD, 21), 0);
    assert_int_equal(take(&rig, other, COPY_BEFORE_RECORD, 22), 0);
    put_loss(&rig);
    put_copy(&rig, 30);
    assert_int_equal(take(&rig, one, COPY_BEFORE_RECORD, 31), 30);
    copies_deinit(&rig.copies);
}
