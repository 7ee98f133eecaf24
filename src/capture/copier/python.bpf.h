// Adds a thread's CPython frames to the copy of its stack, as capture/python/records.h describes.
//
// These programs are loaded only once a Python has been met, and the copier's own then end in a
// tail call of them. They are told nothing of processes, so they are never late for one: CPython
// keeps each thread's state under a pthread key, with or without the GIL, and that state names the
// thread that it belongs to. The recorder checks the version against the interpreter's file.
#pragma once

#include "capture/python/records.h"

#define PYTHON_KEYS 32 // The first block of glibc's.
#define PYTHON_SEEN_SLOTS 32
#define LOWEST_OBJECT 65536

// Places in glibc's and musl's struct pthread, from the thread pointer.
#define GLIBC_X86_KEYS 0x310
#define GLIBC_KEYS_SIZE (PYTHON_KEYS * 16UL)
#define GLIBC_ARM64_MAX_SIZE 2560UL
#define MUSL_X86_KEYS 0x80
#define MUSL_ARM64_KEYS (-0x58)

// Places in CPython's structs on 64-bit machines, in words unless they say otherwise. They are the
// same throughout each minor version.
enum {
    STATE_C_FRAME = 7, // Up to 3.12. In 3.13, a small count is there.
    STATE_FRAME_313 = 9,
    STATE_THREAD_312 = 17,
    STATE_THREAD = 19,
    FRAME_CODE = 0,
    FRAME_PREVIOUS = 1,
    FRAME_CODE_311 = 4,
    FRAME_PREVIOUS_311 = 6,
    FRAME_INSTRUCTION = 7,
    FRAME_OWNER = 8,
    OBJECT_TYPE = 1,
    OBJECT_SIZE = 2,
    TYPE_BASIC_SIZE = 4,
    CODE_FIRST_LINE = 8, // Its upper half.
    CODE_FIRST_LINE_311 = 9,
    CODE_FILE = 14,
    CODE_QUALIFIED_NAME = 16,
    CODE_LINE_TABLE = 17,
    CODE_FIRST_TRACEABLE_311 = 21, // Each later version has one more word before it,
    CODE_INSTRUCTIONS_311 = 23,    // and so before these.
    BYTES_DATA = 4,
    STRING_STATE = 4,
    STRING_ASCII_DATA = 5, // 3.11 has one more word before it,
    STRING_OTHER_DATA = 7, // and two more before this.
};

enum {
    OWNED_BY_GENERATOR = 1,
    OWNED_BY_C_STACK = 3,
    STRING_IS_COMPACT = 1 << 5,
    STRING_IS_ASCII = 1 << 6,
};

struct python_walk {
    __u64 minor_version, thread_pointer;
    __u64 key_stride; // In words.
    __u64 frame;
    // Up to 3.12, each call of the interpreter has a struct of its own on the native stack.
    __u64 c_frame, outer_c_frame, outer_frame, ends_c_frame;
    __u64 code_type, frame_count, written_frames;
    __u64 table_at, table_left;
    struct {
        __u64 instruction, number;
    } seen[PYTHON_SEEN_SLOTS];
    __u64 keys[2 * PYTHON_KEYS];
    __u64 words[CODE_INSTRUCTIONS_311 + 2];
    __u64 arm64_keys_offset; // The last that was found. It lasts from one walk to the next.
};

MAP(python_walks, BPF_MAP_TYPE_PERCPU_ARRAY, struct python_walk, 1, 0);
// A tail call cannot change the type of program.
MAP(python_sample, BPF_MAP_TYPE_PROG_ARRAY, int, 1, 0);
MAP(python_before, BPF_MAP_TYPE_PROG_ARRAY, int, 1, 0);
MAP(python_after, BPF_MAP_TYPE_PROG_ARRAY, int, 1, 0);

struct python_job {
    struct job copy;
    struct python_walk *walk;
};

static __always_inline bool read_words(__u64 *words, __u32 count, __u64 address)
{
    return address >= LOWEST_OBJECT && !(address % 8) &&
           !bpf_probe_read_user(words, count * 8, (void *)address);
}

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
        return read_words(walk->keys, 2 * PYTHON_KEYS, keys + 8);
    return read_words(walk->keys, PYTHON_KEYS,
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
    if (!read_words(words, STATE_THREAD + 1, walk->keys[key % (2UL * PYTHON_KEYS)]))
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

// Moves out to the frames of the next call of the interpreter.
static __always_inline void enter_outer_c_frame(struct python_walk *walk)
{
    __u64 skipped = walk->minor_version == 11 ? 8 : 0;
    walk->ends_c_frame = false;
    walk->c_frame = walk->outer_c_frame;
    walk->frame = user_word(walk->c_frame + skipped);
    walk->outer_c_frame = user_word(walk->c_frame + skipped + 8);
    walk->outer_frame = walk->outer_c_frame ? user_word(walk->outer_c_frame + skipped) : 0;
}

// Where the next bytes go, with a page of room; or NULL.
static __always_inline __u8 *python_output(struct python_job *job)
{
    __u64 used = job->copy.scratch->chunk.size;
    HIDE(used);
    return used > COPY_CHUNK_SIZE - PAGE ? NULL : job->copy.scratch->bytes + used;
}

static __noinline void put_python_record(struct python_job *job, __u32 kind, __u64 value)
{
    struct python_record record = {kind, (__u32)job->walk->minor_version, value};
    __u8 *out = python_output(job);
    if (!out)
        return;
    bpf_probe_read_kernel(out, sizeof(record), &record); // It need not be aligned.
    job->copy.scratch->chunk.size += sizeof(record);
}

// Returns how many bytes it wrote to `out`.
static __always_inline __u64 copy_python_string(const struct python_walk *walk, __u64 string,
                                                __u8 *out, struct python_span *ret)
{
    __u64 words[STRING_STATE + 1];
    *ret = (struct python_span){string};
    if (bpf_probe_read_user(words, sizeof(words), (void *)string))
        return 0;
    __u64 state = words[STRING_STATE], is_311 = walk->minor_version == 11;
    bool is_ascii = state & STRING_IS_COMPACT && state & STRING_IS_ASCII;
    ret->address += 8 * (is_ascii ? STRING_ASCII_DATA + is_311 : STRING_OTHER_DATA + 2 * is_311);
    if (!(state & STRING_IS_COMPACT))
        ret->address = user_word(ret->address);
    ret->width = state >> 2 & 7;
    __u64 size = words[OBJECT_SIZE] * ret->width;
    HIDE(size);
    if (size > PYTHON_MAX_TEXT)
        size = PYTHON_MAX_TEXT;
    ret->size = (__u32)size;
    ret->is_copied = !bpf_probe_read_user(out, size, (void *)ret->address);
    return ret->is_copied ? size : 0;
}

// The code object is in `words`. Its line table is left for the next steps.
static __noinline void put_python_frame(struct python_job *job, __u64 instruction)
{
    struct python_walk *walk = job->walk;
    const __u64 *words = walk->words;
    put_python_record(job, PYTHON_FRAME, instruction);
    __u8 *out = python_output(job);
    if (!out)
        return;
    struct python_code code = {
        .line_table = {words[CODE_LINE_TABLE] + 8UL * BYTES_DATA, .width = 1},
        .first_line = walk->minor_version == 11 ? (__u32)words[CODE_FIRST_LINE_311]
                                                : words[CODE_FIRST_LINE] >> 32};
    __u64 size = sizeof(code);
    size += copy_python_string(walk, words[CODE_QUALIFIED_NAME], out + size, &code.name);
    size += copy_python_string(walk, words[CODE_FILE], out + size, &code.file);

    // An instruction seldom has more than a few bytes of the table, and later ones are not needed.
    __u64 whole = user_word(words[CODE_LINE_TABLE] + 8UL * OBJECT_SIZE),
          enough = 8 * instruction + 64;
    enough = enough < PYTHON_MAX_LINE_TABLE ? enough : PYTHON_MAX_LINE_TABLE;
    walk->table_at = code.line_table.address;
    walk->table_left = whole < enough ? whole : enough;
    code.line_table.size = (__u32)walk->table_left;
    code.line_table.is_copied = whole != 0;
    bpf_probe_read_kernel(out, sizeof(code), &code);
    job->copy.scratch->chunk.size += size;
}

// A page that cannot be read gives zeros, which is no entry of a line table.
static __always_inline void copy_line_table(struct python_job *job)
{
    struct python_walk *walk = job->walk;
    __u8 *out = python_output(job);
    __u64 size = PAGE - walk->table_at % PAGE;
    size = size < walk->table_left ? size : walk->table_left;
    HIDE(size);
    if (!out || size > PAGE)
        return;
    bpf_probe_read_user(out, size, (void *)walk->table_at);
    walk->table_at += size;
    walk->table_left -= size;
    job->copy.scratch->chunk.size += size;
}

// False if `code` is no code object of this version.
static __always_inline bool add_python_frame(struct python_job *job, __u64 code, __u64 instruction,
                                             bool is_generator)
{
    struct python_walk *walk = job->walk;
    // The code objects of one stack are all alive, so the address of an instruction is its own.
    __u64 slot = (instruction ^ instruction >> 9) / 2;
    HIDE(slot);
    slot %= PYTHON_SEEN_SLOTS;
    if (instruction && walk->seen[slot].instruction == instruction) {
        put_python_record(job, PYTHON_REPEAT, walk->seen[slot].number);
        walk->frame_count++;
        return true;
    }
    __u64 *words = walk->words, added = walk->minor_version - 11;
    __u64 header_size = 8 * (CODE_INSTRUCTIONS_311 + added);
    if (!read_words(words, CODE_FIRST_TRACEABLE_311 + 3, code) ||
        (words[OBJECT_TYPE] != walk->code_type &&
         user_word(words[OBJECT_TYPE] + 8UL * TYPE_BASIC_SIZE) != header_size))
        return false;
    walk->code_type = words[OBJECT_TYPE];
    HIDE(added);
    __s64 index = (__s64)(instruction - code - header_size) >> 1;
    // As in a traceback, a frame does not count while its function is being set up.
    if (index < (is_generator ? 0 : (__s32)words[CODE_FIRST_TRACEABLE_311 + (added & 3)]))
        return true;
    if ((__u64)index > words[OBJECT_SIZE])
        return false;
    walk->seen[slot].instruction = instruction;
    walk->seen[slot].number = walk->written_frames++;
    walk->frame_count++;
    put_python_frame(job, (__u64)index);
    return true;
}

// False at the end of the stack, or at something that is no frame.
static __always_inline bool follow_python_frame(struct python_job *job)
{
    struct python_walk *walk = job->walk;
    const __u64 *words = walk->words;
    __u64 frame = walk->frame;
    bool is_311 = walk->minor_version == 11;
    if (!read_words(walk->words, FRAME_OWNER + 1, frame))
        return false;
    __u8 owner = (__u8)(words[FRAME_OWNER] >> (is_311 ? 40 : 48));
    walk->frame = is_311 ? words[FRAME_PREVIOUS_311] : words[FRAME_PREVIOUS];
    if (!is_311 && owner == OWNED_BY_C_STACK) {
        put_python_record(job, PYTHON_ENTRY, frame);
        return true;
    }
    if (!add_python_frame(job, is_311 ? words[FRAME_CODE_311] : words[FRAME_CODE],
                          words[FRAME_INSTRUCTION], owner == OWNED_BY_GENERATOR))
        return false;
    walk->ends_c_frame = is_311 && (walk->frame == walk->outer_frame || !walk->frame);
    return true;
}

// Returns 1 to stop. With no `room` left, the ring was full.
static long take_python_step(__u32 index, struct python_job *job)
{
    struct python_walk *walk = job->walk;
    struct scratch *scratch = job->copy.scratch;
    struct copy_chunk *chunk = &scratch->chunk;
    __u64 end = chunk->start + chunk->size;
    // One step writes less than a page, but for a line table.
    if (chunk->size > COPY_CHUNK_SIZE - 2 * PAGE) {
        if (!send_chunk(&job->copy)) {
            scratch->room = 0;
            return 1;
        }
        chunk->start = end;
    }
    if (walk->table_left) {
        copy_line_table(job);
        return 0;
    }
    if (walk->ends_c_frame) {
        put_python_record(job, PYTHON_ENTRY, walk->c_frame);
        enter_outer_c_frame(walk);
    }
    if (!walk->frame)
        return 1;
    if (walk->frame_count > PYTHON_MAX_FRAMES || end - PYTHON_PIECE_START > PYTHON_MAX_BYTES) {
        put_python_record(job, PYTHON_TOO_DEEP, 0);
        return 1;
    }
    if (follow_python_frame(job))
        return 0;
    // The interpreter links its struct in a moment before it fills it.
    if (index || walk->minor_version == 13)
        return 1;
    enter_outer_c_frame(walk);
    return 0;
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
        enter_outer_c_frame(walk);
    if (!send_chunk(&job->copy)) {
        scratch->room = 0;
        return;
    }
    scratch->chunk.start = PYTHON_PIECE_START;
    walk->code_type = walk->frame_count = walk->written_frames = walk->table_left = 0;
    walk->ends_c_frame = false;
    __builtin_memset(walk->seen, 0, sizeof(walk->seen));
    // A frame takes a step, another if C called it, and two for a short line table.
    repeat(5 * PYTHON_MAX_FRAMES, take_python_step, job, 0);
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
