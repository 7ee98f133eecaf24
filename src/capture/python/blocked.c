#include "capture/python/blocked.h"

#include "base/numbers.h"
#include "capture/python/layout.h"
#include "os/remote_memory.h"
#include "system/processes.h"

#define PAGE (4 * KIB)
#define HIDE(value) ((void)(value))
#define WALK_SUBROUTINE

struct python_job {
    pid_t tid;
    struct buffer *records;
    struct python_walk *walk;
};

static bool read_target(struct python_job *job, void *out, size_t size, uint64_t address)
{
    if (remote_memory_read(job->tid, address, out, size) == size)
        return true;
    memset(out, 0, size);
    return false;
}

static uint64_t target_word(struct python_job *job, uint64_t address)
{
    uint64_t word;
    read_target(job, &word, sizeof(word), address);
    return word;
}

static uint8_t *python_output(struct python_job *job)
{
    return (uint8_t *)buffer_room(job->records, PAGE);
}

static void put_unaligned(uint8_t *out, size_t size, const void *bytes)
{
    memcpy(out, bytes, size);
}

static void keep_output(struct python_job *job, size_t size)
{
    job->records->count += size;
}

#include "capture/python/walk.h"

// Returns false unless `state` is the thread's, and has frames.
static bool walk_from(struct python_job *job, unsigned minor_version, pid_t namespace_tid,
                      uint64_t state)
{
    uint64_t id = (minor_version == 12 ? STATE_THREAD_312 : STATE_THREAD) + 1;
    __u64 words[STATE_THREAD + 2];
    if (!read_words(job, words, ARRAY_COUNT(words), state) || words[id] != (uint64_t)namespace_tid)
        return false;
    *job->walk = (struct python_walk){minor_version, .frame = words[STATE_FRAME_313],
                                      .outer_c_frame = words[STATE_C_FRAME]};
    if (minor_version != 13)
        enter_outer_c_frame(job);
    size_t start = job->records->count;
    for (uint32_t step = 0; step < PYTHON_MAX_STEPS; step++)
        if (advance_python_walk(job, step, job->records->count - start))
            break;
    if (!job->walk->frame_count)
        job->records->count = start;
    return job->walk->frame_count;
}

// /proc does not show the thread pointer. But the interpreter passes the thread's state from call
// to call, so its address is on the stack.
void python_read_blocked_thread(pid_t tid, unsigned minor_version, struct bytes stack,
                                struct buffer *records)
{
    struct task_status status;
    if (!task_read_status(tid, &status))
        return;
    struct python_walk walk;
    struct python_job job = {tid, records, &walk};
    for (struct cursor words = cursor_over(stack); words.left >= sizeof(uint64_t);)
        if (walk_from(&job, minor_version, status.namespace_tid, cursor_u64(&words)))
            return;
}
