#include "base/text.h"
#include "support/harness.h"
#include "support/memory_trace.h"
#include "trace_writer/circular/circular.h"
#include "trace_writer/circular/contents.h"
#include "trace_writer/tasks.h"

#include <inttypes.h>

#define LIVES 20000
#define LIFE_NS 1000
#define PARENT 1

// Few enough to come round again, both while the last holder is remembered and after.
static uint32_t pid_of_life(uint64_t life)
{
    return (uint32_t)(2 + (life % 2 ? life % 50 : 100 + life % 5000));
}

static void write_sample(struct tasks *tasks, uint64_t time_ns, uint32_t pid, uint64_t *seed)
{
    struct thread *thread = tasks_find_thread(tasks, (struct task_moment){time_ns, pid, pid});
    // The period says whose it is. Its random part makes the ring fill.
    WRITE_ROW(tasks, TRACE_SAMPLES, sample, time_ns, .thread = thread->row.id,
              .period = random_next(seed) >> 32 << 32 | pid);
}

static void live_and_die(struct tasks *tasks, uint64_t life, uint64_t *seed)
{
    uint32_t pid = pid_of_life(life);
    struct task_moment now = {life * LIFE_NS, pid, pid};
    tasks_start(tasks, now, PARENT, PARENT, true);
    now.time_ns++;
    AUTO_FREE char *name = text_format("%" PRIu64, life);
    tasks_exec(tasks, now, name, "");
    write_sample(tasks, ++now.time_ns, pid, seed);
    write_sample(tasks, ++now.time_ns, PARENT, seed);
    tasks_exit(tasks, now);
}

struct saved {
    VECTOR(struct trace_thread) threads;
    VECTOR(uint64_t) pids; // By process.
    size_t samples;
};

static bool take_process(void *context, const union trace_row *row)
{
    *vector_slot(&((struct saved *)context)->pids, row->process.id) = row->process.pid;
    return true;
}

static bool take_thread(void *context, const union trace_row *row)
{
    struct saved *saved = context;
    assert_int_equal(saved->pids.items[row->thread.process], row->thread.tid);
    if (*row->thread.name)
        assert_int_equal(pid_of_life(strtoull(row->thread.name, NULL, 10)), row->thread.tid);
    *vector_slot(&saved->threads, row->thread.id) = row->thread;
    return true;
}

static bool check_sample(void *context, const union trace_row *row)
{
    struct saved *saved = context;
    const struct trace_thread *thread = &saved->threads.items[row->sample.thread];
    assert_int_equal(thread->tid, (uint32_t)row->sample.period);
    assert_in_range(row->sample.time_ns, thread->start_ns, thread->end_ns ?: UINT64_MAX);
    saved->samples++;
    return true;
}

TEST(threads_that_a_circular_trace_has_lost_make_room_for_others)
{
    CLEANUP(circular_destroyp) struct circular *circular = circular_create(MIN_CIRCULAR_SIZE, 0);
    CLEANUP(trace_writer_destroyp) struct trace_writer *writer = circular_create_writer(circular);
    CLEANUP(tasks_deinit) struct tasks tasks = {writer};
    uint64_t seed = 1;
    for (uint64_t life = 1; life <= LIVES; life++) {
        live_and_die(&tasks, life, &seed);
        tasks_forget(&tasks, circular_overwritten_ns(circular));
    }
    trace_writer_flush(writer);
    // A life is two threads, and its samples take over 8 bytes.
    size_t most = 2 * MIN_CIRCULAR_SIZE / 8;
    assert_true(tasks.threads.count < most && tasks.processes.count < most);
    assert_true(tasks.thread_by_tid.count < most && tasks.process_by_pid.count < most);
    assert_true(tasks.names.texts.count < 2 * most);
    assert_true(circular->definitions.texts.texts.count < 2 * most);

    struct memory_trace trace = memory_trace_start(0);
    circular_write(circular, (struct totals){.elapsed_ns = (LIVES + 1) * LIFE_NS}, trace.writer);
    AUTO_VECTOR struct buffer file = memory_trace_finish(&trace);
    struct saved saved = {0};
    read_table(buffer_bytes(&file), TRACE_PROCESSES, take_process, &saved);
    read_table(buffer_bytes(&file), TRACE_THREADS, take_thread, &saved);
    read_table(buffer_bytes(&file), TRACE_SAMPLES, check_sample, &saved);
    assert_true(saved.samples > 500);
    vector_deinit(&saved.threads);
    vector_deinit(&saved.pids);
}
