#include "os/thread_pool.h"
#include "support/harness.h"
#include "support/memory_trace.h"

#define SAMPLES 5000

// Returns the size of the trace.
static uint64_t assert_finished_within(uint64_t limit, uint64_t flush_interval)
{
    struct memory_trace trace = memory_trace_start(limit);
    for (uint64_t i = 1, seed = limit; i <= SAMPLES; i++) {
        WRITE_ROW(&trace, TRACE_SAMPLES, sample, .time_ns = i * NS_PER_SECOND,
                  .period = random_next(&seed));
        if (i % flush_interval == 0)
            trace_writer_flush(trace.writer);
    }
    assert_int_equal(trace_writer_failure(trace.writer), TRACE_SIZE_LIMIT_REACHED);

    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);
    assert_in_range(model_health(model).file_size, 1, limit);
    assert_true(model_health(model).sealed);
    assert_int_equal(model_health(model).damaged_parts, 0);
    assert_true(model->has_end);
    assert_int_equal(model->end.reason, END_SIZE_LIMIT);
    assert_int_equal(model->samples.count + model->end.unwritten_samples, SAMPLES);
    for (size_t i = 0; i < model->samples.count; i++)
        assert_int_equal(model->samples.time_ns[i], (i + 1) * NS_PER_SECOND);
    return model_health(model).file_size;
}

TEST(a_size_limit_leaves_a_sealed_trace_that_counts_what_it_lacks)
{
    for (uint64_t limit = KIB; limit < 32 * KIB; limit += 997)
        assert_finished_within(limit, SAMPLES);
}

TEST(a_size_limit_leaves_room_for_the_index_of_many_small_chunks)
{
    for (uint64_t limit = KIB; limit < 32 * KIB; limit += 4999)
        assert_finished_within(limit, 3);
}

TEST(the_last_batch_does_not_take_most_of_the_trace_with_it)
{
    for (uint64_t limit = 32 * KIB; limit >= KIB; limit -= KIB)
        assert_in_range(assert_finished_within(limit, SAMPLES), limit / 4, limit);
}

// The periods do not compress. `pool` may be NULL.
static struct buffer write_many_batches(struct thread_pool *pool, uint64_t limit, uint64_t count)
{
    struct memory_trace trace = memory_trace_start(limit);
    trace_writer_compress_with(trace.writer, pool);
    for (uint64_t i = 1, seed = 1; i <= count; i++)
        WRITE_ROW(&trace, TRACE_SAMPLES, sample, .time_ns = i, .period = random_next(&seed));
    return memory_trace_finish(&trace);
}

static bool count_in_order(void *count, const union trace_row *row)
{
    return row->sample.time_ns == ++*(uint64_t *)count;
}

static bool add_unwritten(void *count, const union trace_row *row)
{
    *(uint64_t *)count += row->end.unwritten_samples;
    return true;
}

TEST(threads_that_compress_change_no_byte_and_keep_to_the_limit)
{
    const uint64_t count = 800000, limit = 5 * MIB;
    CLEANUP(thread_pool_destroyp) struct thread_pool *pool = NULL;
    assert_succeeds(thread_pool_create(3, "packer", &pool));
    AUTO_VECTOR struct buffer alone = write_many_batches(NULL, 0, count);
    AUTO_VECTOR struct buffer shared = write_many_batches(pool, 0, count);
    assert_true(alone.count > limit);
    assert_true(bytes_equal(buffer_bytes(&alone), buffer_bytes(&shared)));

    AUTO_VECTOR struct buffer cut = write_many_batches(pool, limit, count);
    assert_in_range(cut.count, limit * 9 / 10, limit);
    uint64_t counted = 0;
    struct trace_health health =
        read_table(buffer_bytes(&cut), TRACE_SAMPLES, count_in_order, &counted);
    assert_int_equal(health.damaged_parts, 0);
    read_table(buffer_bytes(&cut), TRACE_END, add_unwritten, &counted);
    assert_int_equal(counted, count);
}
