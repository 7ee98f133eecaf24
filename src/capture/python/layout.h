// Where CPython keeps a thread's frames, and the state of a walk through them.
#pragma once

#include "capture/python/records.h"

#define PYTHON_KEYS 32 // The size of glibc's first block of keys.
#define PYTHON_SEEN_SLOTS 32
#define LOWEST_OBJECT 65536
// A frame takes a step, another if C called it, and two for a short line table.
#define PYTHON_MAX_STEPS (5 * PYTHON_MAX_FRAMES)

// Offsets in CPython's structs on 64-bit machines, in words unless they say otherwise. They are the
// same throughout each minor version.
enum {
    STATE_C_FRAME = 7, // Up to 3.12. In 3.13, a small count is there.
    STATE_FRAME_313 = 9,
    STATE_THREAD_312 = 17,
    STATE_THREAD = 19, // The kernel's id of the thread follows.
    FRAME_CODE = 0,
    FRAME_PREVIOUS = 1,
    FRAME_CODE_311 = 4,
    FRAME_PREVIOUS_311 = 6,
    FRAME_INSTRUCTION = 7,
    FRAME_OWNER = 8,
    OBJECT_TYPE = 1,
    OBJECT_SIZE = 2,
    TYPE_BASIC_SIZE = 4,
    CODE_FIRST_LINE = 8, // In the upper half of the word.
    CODE_FIRST_LINE_311 = 9,
    CODE_FILE = 14,
    CODE_QUALIFIED_NAME = 16,
    CODE_LINE_TABLE = 17,
    CODE_FIRST_TRACEABLE_311 = 21, // Each later version has one more word before this.
    CODE_INSTRUCTIONS_311 = 23,    // Also one word later in each later version.
    BYTES_DATA = 4,
    STRING_STATE = 4,
    STRING_ASCII_DATA = 5, // One word later in 3.11.
    STRING_OTHER_DATA = 7, // Two words later in 3.11.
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
    __u64 arm64_keys_offset; // The last offset found. It lasts from one walk to the next.
};
