// Adds a thread's CPython frames to the copy of its stack, as capture/python/records.h describes.
//
// These programs are loaded only once a Python has been met, and the copier's own then end in a
// tail call of them. They need no setup for a process, so they work from its first sample: CPython
// keeps each thread's state under a pthread key, with or without the GIL, and that state names the
// thread that it belongs to. The recorder checks the version against the interpreter's file.
#pragma once

#include "capture/python/layout.h"

// Offsets in glibc's and musl's struct pthread, from the thread pointer.
#define GLIBC_X86_KEYS 0x310
#define GLIBC_KEYS_SIZE (PYTHON_KEYS * 16UL)
#define GLIBC_ARM64_MAX_SIZE 2560UL
#define MUSL_X86_KEYS 0x80
#define MUSL_ARM64_KEYS (-0x58)

MAP(python_walks, BPF_MAP_TYPE_PERCPU_ARRAY, struct python_walk, 1, 0);
// A tail call cannot change the type of program.
MAP(python_sample, BPF_MAP_TYPE_PROG_ARRAY, int, 1, 0);
MAP(python_before, BPF_MAP_TYPE_PROG_ARRAY, int, 1, 0);
MAP(python_after, BPF_MAP_TYPE_PROG_ARRAY, int, 1, 0);
MAP(python_probe, BPF_MAP_TYPE_PROG_ARRAY, int, 1, 0);

struct python_job {
    struct job copy;
    struct python_walk *walk;
};

// What capture/python/walk.h needs.
#define WALK_SUBROUTINE __noinline

static __always_inline bool read_target(struct python_job *job, void *out, __u64 size,
                                        __u64 address)
{
    return !bpf_probe_read_user(out, size, (void *)address);
}

static __always_inline __u64 target_word(struct python_job *job, __u64 address)
{
    return user_word(address);
}

static __always_inline __u8 *python_output(struct python_job *job)
{
    __u64 used = job->copy.scratch->chunk.size;
    HIDE(used);
    return used > COPY_CHUNK_SIZE - PAGE ? NULL : job->copy.scratch->bytes + used;
}

static __always_inline void put_unaligned(__u8 *out, __u64 size, const void *bytes)
{
    bpf_probe_read_kernel(out, size, bytes);
}

static __always_inline void keep_output(struct python_job *job, __u64 size)
{
    job->copy.scratch->chunk.size += size;
}

#include "capture/python/walk.h"

// glibc's table of blocks of keys follows the first block, and points at it.
static __always_inline bool are_glibc_keys(__u64 address)
{
    return user_word(address + GLIBC_KEYS_SIZE) == address;
}

// On arm64 the struct ends at the thread pointer, and its size depends on glibc's version.
static long look_for_glibc_keys(__u32 index, struct python_job *job)
{
    __u64 offset = GLIBC_KEYS_SIZE + 1024 + 16UL * index;
    if (!are_glibc_keys(job->walk->thread_pointer - offset))
        return 0;
    job->walk->arm64_keys_offset = offset;
    return 1;
}

static __always_inline bool read_keys(struct python_job *job)
{
    struct python_walk *walk = job->walk;
    struct task_struct *task = job->copy.task;
    __u64 pointer = is_x86(task) ? task->thread.fsbase : task->thread.uw.tp_value;
    if (pointer < LOWEST_OBJECT || (is_x86(task) && user_word(pointer) != pointer))
        return false;
    walk->thread_pointer = pointer;
    if (!is_x86(task) && !are_glibc_keys(pointer - walk->arm64_keys_offset))
        repeat((GLIBC_ARM64_MAX_SIZE - GLIBC_KEYS_SIZE - 1024) / 16, look_for_glibc_keys, job, 0);
    __u64 keys = is_x86(task) ? pointer + GLIBC_X86_KEYS : pointer - walk->arm64_keys_offset;
    // glibc has a sequence number before each value.
    walk->key_stride = are_glibc_keys(keys) ? 2 : 1;
    if (walk->key_stride == 2)
        return read_words(job, walk->keys, 2 * PYTHON_KEYS, keys + 8);
    return read_words(job, walk->keys, PYTHON_KEYS,
                      user_word(pointer + (is_x86(task) ? MUSL_X86_KEYS : MUSL_ARM64_KEYS)));
}

// A pthread_t is the address of the struct.
static __always_inline bool is_own_thread(const struct python_walk *walk, __u64 thread)
{
    return walk->thread_pointer - thread < GLIBC_ARM64_MAX_SIZE + 512;
}

static long look_for_thread_state(__u32 index, struct python_job *job)
{
    struct python_walk *walk = job->walk;
    __u64 *words = walk->words, key = index * walk->key_stride;
    HIDE(key);
    if (!read_words(job, words, STATE_THREAD + 1, walk->keys[key % (2UL * PYTHON_KEYS)]))
        return 0;
    if (is_own_thread(walk, words[STATE_THREAD_312]))
        walk->minor_version = 12;
    else if (is_own_thread(walk, words[STATE_THREAD]))
        walk->minor_version = (__u32)words[STATE_C_FRAME] > 255 ? 11 : 13;
    else
        return 0;
    walk->outer_c_frame = words[STATE_C_FRAME];
    walk->frame = words[STATE_FRAME_313];
    return 1;
}

// Returns 1 to stop. With no `room` left, the ring was full.
static long take_python_step(__u32 index, struct python_job *job)
{
    struct scratch *scratch = job->copy.scratch;
    struct copy_chunk *chunk = &scratch->chunk;
    __u64 end = chunk->start + chunk->size;
    // One step writes less than a page, except for a line table.
    if (chunk->size > COPY_CHUNK_SIZE - 2 * PAGE) {
        if (!send_chunk(&job->copy)) {
            scratch->room = 0;
            return 1;
        }
        chunk->start = end;
    }
    return advance_python_walk(job, index, end - PYTHON_PIECE_START);
}

static __always_inline void copy_python_frames(struct python_job *job)
{
    struct python_walk *walk = job->walk;
    struct scratch *scratch = job->copy.scratch;
    walk->minor_version = 0;
    if (!scratch->chunk.size || !read_keys(job))
        return;
    repeat(PYTHON_KEYS, look_for_thread_state, job, 0);
    if (!walk->minor_version)
        return;
    if (walk->minor_version != 13)
        enter_outer_c_frame(job);
    if (!send_chunk(&job->copy)) {
        scratch->room = 0;
        return;
    }
    scratch->chunk.start = PYTHON_PIECE_START;
    walk->code_type = walk->frame_count = walk->written_frames = walk->table_left = 0;
    walk->ends_c_frame = false;
    __builtin_memset(walk->seen, 0, sizeof(walk->seen));
    repeat(PYTHON_MAX_STEPS, take_python_step, job, 0);
}

// The copier has left its last chunk unsent, and the scratch busy.
static __always_inline int finish_with_python(void *context)
{
    struct python_job job = {
        {context, only_value(&scratches), (struct task_struct *)bpf_get_current_task_btf()},
        only_value(&python_walks)};
    if (!job.copy.scratch || !job.walk)
        return PASS_ON;
    copy_python_frames(&job);
    finish_copy(&job.copy);
    return PASS_ON;
}

SEC("perf_event")
int python_at_sample(void *context)
{
    return finish_with_python(context);
}

SEC("tracepoint")
int python_before_record(void *context)
{
    return finish_with_python(context);
}

SEC("raw_tracepoint")
int python_after_record(void *context)
{
    return finish_with_python(context);
}

SEC("uprobe")
int python_after_probe(void *context)
{
    return finish_with_python(context);
}
