// What process_probe.bpf.c shares with the recorder.
#pragma once

#include <linux/types.h>

#define MAX_COMMAND_SIZE 16384 // A longer command line is cut.

// After an exec, the NUL-terminated arguments follow the record.
struct process_record {
    __u16 tracepoint_id; // 0, which no tracepoint has.
    __u16 has_exited;
    __u32 wait_status, uid, command_size;
};
