// What lock_probe.bpf.c shares with the recorder.
#pragma once

#include <linux/types.h>

// The flags of lock:contention_begin.
enum {
    LOCK_SPINS = 1 << 0,
    LOCK_READS = 1 << 1,
    LOCK_WRITES = 1 << 2,
    LOCK_IS_REAL_TIME = 1 << 3,
    LOCK_IS_PER_CPU = 1 << 4,
    LOCK_IS_MUTEX = 1 << 5,
};

struct owner_record {
    __u16 tracepoint_id; // 0, which no tracepoint has.
    __u32 kernel_tid;
    __u64 address;
};

// The recorder sets the address, and a program then writes the name as printk's %pS does.
struct name_request {
    __u64 address;
    char name[256];
};
