// What the BPF programs of path_probe.bpf.c share with the recorder.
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

struct path_settings {
    __s64 calls[OPENING_CALL_COUNT]; // Their numbers here.
    __u64 probes_everyone;
    __u64 root_dentry, root_mount; // The recorder's, which paths start from.
};

// Where the names of a record lead.
enum path_anchor {
    ANCHOR_ROOT,
    ANCHOR_TOO_DEEP,
    ANCHOR_NOWHERE, // As for a pipe, or a bad descriptor.
};

// It is followed by the names of a file or a folder and of each folder above, and then by a path
// that goes on from there, which may be empty. Each of those ends in a zero.
struct path_record {
    __u16 tracepoint_id; // 0, which no tracepoint has.
    __u8 anchor, closes_on_exec;
    __u32 names_size;
};
