// What copier/python.bpf.h writes of a thread's Python frames, for python/reader.c to read.
//
// The records are one more piece of the copy of the stack, at an address that no stack has. Each
// copy has all the names and line tables that it needs. Nothing is remembered by address, so a code
// object may be freed at once, another may take its place, and earlier copies may be lost.
#pragma once

#include <linux/types.h>

#define PYTHON_PIECE_START (1UL << 63)

// The limits of one stack.
#define PYTHON_MAX_FRAMES 2048
#define PYTHON_MAX_BYTES (512 * 1024UL)
// The limits of one frame, in bytes as CPython stores them. The rest is cut off.
#define PYTHON_MAX_TEXT 1024
#define PYTHON_MAX_LINE_TABLE (128 * 1024UL)

// The records run from the innermost frame outwards.
enum python_record_kind {
    PYTHON_FRAME = 1, // A `python_code` follows, and then its name, file name and line table.
    PYTHON_REPEAT,    // The same as the PYTHON_FRAME of number `value`, counting from 0.
    // The frames since the previous PYTHON_ENTRY ran in one call of the interpreter's C function,
    // whose native frame holds the address `value`.
    PYTHON_ENTRY,
    PYTHON_TOO_DEEP, // The last record, if a limit was reached.
};

struct python_record {
    __u32 kind;
    __u32 minor_version; // The version whose layout the thread's state seemed to have.
    __u64 value;         // For a PYTHON_FRAME, the index of its instruction, in units of two bytes.
};

// Bytes in the process.
struct python_span {
    __u64 address;
    __u32 size;
    __u16 width;     // Bytes in a character.
    __u16 is_copied; // If 0, the page was not resident, and the bytes are left out.
};

struct python_code {
    struct python_span name, file, line_table;
    __u64 first_line;
};
