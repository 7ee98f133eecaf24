// What the BPF programs that find paths share with the recorder.
#pragma once

#include <linux/types.h>

#define PROBED_PATH_SIZE 4096 // PATH_MAX
#define PROBED_NAME_SIZE 256
#define MAX_PROBED_DEPTH 128

enum opening_call {
    CALL_OPENAT,
    CALL_OPENAT2,
    CALL_OPEN,
    CALL_CREAT,
    OPENING_CALL_COUNT
};

struct opening_calls {
    __s64 numbers[OPENING_CALL_COUNT];
};

// Where the names of a record lead.
enum path_anchor {
    ANCHOR_ROOT,
    ANCHOR_TOO_DEEP,
    ANCHOR_NOWHERE, // As for a pipe, or a bad descriptor.
};

// The record is followed by the names of a file or folder and of each folder above it, and then by
// a path relative to that, which may be empty. Each string is NUL-terminated.
struct path_record {
    __u16 tracepoint_id; // 0, which no tracepoint has.
    union {
        __u8 closes_on_exec; // For a file that was opened.
        __u8 kind;           // For a file that is waited on: see wait_record.h.
    };
    __u8 anchor;
    __u32 names_size;
};
