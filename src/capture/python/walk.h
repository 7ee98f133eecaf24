// Walks a thread's CPython frames, and writes them as records.h describes.
//
// This file is compiled twice: to BPF in copier/python.bpf.h, and into the recorder in blocked.c.
// Each of those first defines PAGE, HIDE, WALK_SUBROUTINE, a `struct python_job` with a `walk`,
// and:
//
//   read_target    Reads the process's memory. If that fails, it gives zeros and returns false.
//   target_word    The same for one word.
//   python_output  Where the next bytes go, with a page of room; or NULL.
//   put_unaligned  Copies to there.
//   keep_output    Moves past what was written there.
#pragma once

#include "capture/python/layout.h"

static __always_inline bool read_words(struct python_job *job, __u64 *words, __u32 count,
                                       __u64 address)
{
    return address >= LOWEST_OBJECT && !(address % 8) &&
           read_target(job, words, count * 8, address);
}

// Moves out to the frames of the next call of the interpreter.
static __always_inline void enter_outer_c_frame(struct python_job *job)
{
    struct python_walk *walk = job->walk;
    __u64 skipped = walk->minor_version == 11 ? 8 : 0;
    walk->ends_c_frame = false;
    walk->c_frame = walk->outer_c_frame;
    walk->frame = target_word(job, walk->c_frame + skipped);
    walk->outer_c_frame = target_word(job, walk->c_frame + skipped + 8);
    walk->outer_frame = walk->outer_c_frame ? target_word(job, walk->outer_c_frame + skipped) : 0;
}

static WALK_SUBROUTINE void put_python_record(struct python_job *job, __u32 kind, __u64 value)
{
    struct python_record record = {kind, (__u32)job->walk->minor_version, value};
    __u8 *out = python_output(job);
    if (!out)
        return;
    put_unaligned(out, sizeof(record), &record);
    keep_output(job, sizeof(record));
}

// Returns how many bytes it wrote to `out`.
static __always_inline __u64 copy_python_string(struct python_job *job, __u64 string, __u8 *out,
                                                struct python_span *ret)
{
    __u64 words[STRING_STATE + 1];
    *ret = (struct python_span){string};
    if (!read_target(job, words, sizeof(words), string))
        return 0;
    __u64 state = words[STRING_STATE], is_311 = job->walk->minor_version == 11;
    bool is_ascii = state & STRING_IS_COMPACT && state & STRING_IS_ASCII;
    ret->address += 8 * (is_ascii ? STRING_ASCII_DATA + is_311 : STRING_OTHER_DATA + 2 * is_311);
    if (!(state & STRING_IS_COMPACT))
        ret->address = target_word(job, ret->address);
    ret->width = state >> 2 & 7;
    __u64 size = words[OBJECT_SIZE] * ret->width;
    HIDE(size);
    if (size > PYTHON_MAX_TEXT)
        size = PYTHON_MAX_TEXT;
    ret->size = (__u32)size;
    ret->is_copied = read_target(job, out, size, ret->address);
    return ret->is_copied ? size : 0;
}

// The code object is in `words`. Its line table is left for the next steps.
static WALK_SUBROUTINE void put_python_frame(struct python_job *job, __u64 instruction)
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
    size += copy_python_string(job, words[CODE_QUALIFIED_NAME], out + size, &code.name);
    size += copy_python_string(job, words[CODE_FILE], out + size, &code.file);

    // An instruction seldom has more than a few bytes of the table, and later ones are not needed.
    __u64 whole = target_word(job, words[CODE_LINE_TABLE] + 8UL * OBJECT_SIZE),
          enough = 8 * instruction + 64;
    enough = enough < PYTHON_MAX_LINE_TABLE ? enough : PYTHON_MAX_LINE_TABLE;
    walk->table_at = code.line_table.address;
    walk->table_left = whole < enough ? whole : enough;
    code.line_table.size = (__u32)walk->table_left;
    code.line_table.is_copied = whole != 0;
    put_unaligned(out, sizeof(code), &code);
    keep_output(job, size);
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
    read_target(job, out, size, walk->table_at);
    walk->table_at += size;
    walk->table_left -= size;
    keep_output(job, size);
}

// False if `code` is not a code object of this version.
static __always_inline bool add_python_frame(struct python_job *job, __u64 code, __u64 instruction,
                                             bool is_generator)
{
    struct python_walk *walk = job->walk;
    // The code objects of one stack are all alive, so an instruction's address identifies it.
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
    if (!read_words(job, words, CODE_FIRST_TRACEABLE_311 + 3, code) ||
        (words[OBJECT_TYPE] != walk->code_type &&
         target_word(job, words[OBJECT_TYPE] + 8UL * TYPE_BASIC_SIZE) != header_size))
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

// False at the end of the stack, or at something that is not a frame.
static __always_inline bool follow_python_frame(struct python_job *job)
{
    struct python_walk *walk = job->walk;
    const __u64 *words = walk->words;
    __u64 frame = walk->frame;
    bool is_311 = walk->minor_version == 11;
    if (!read_words(job, walk->words, FRAME_OWNER + 1, frame))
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

// Returns 1 to stop. `written` is the size of the records so far.
static __always_inline long advance_python_walk(struct python_job *job, __u32 index, __u64 written)
{
    struct python_walk *walk = job->walk;
    if (walk->table_left) {
        copy_line_table(job);
        return 0;
    }
    if (walk->ends_c_frame) {
        put_python_record(job, PYTHON_ENTRY, walk->c_frame);
        enter_outer_c_frame(job);
    }
    if (!walk->frame)
        return 1;
    if (walk->frame_count > PYTHON_MAX_FRAMES || written > PYTHON_MAX_BYTES) {
        put_python_record(job, PYTHON_TOO_DEEP, 0);
        return 1;
    }
    if (follow_python_frame(job))
        return 0;
    // The interpreter links its struct in a moment before it fills it.
    if (index || walk->minor_version == 13)
        return 1;
    enter_outer_c_frame(job);
    return 0;
}
