// What wait_probe.bpf.c shares with the recorder.
#pragma once

#include <linux/futex.h>
#include <linux/types.h>

#define WAITING_CALL_LIMIT 512
#define WAIT_NAME_SIZE 128 // A Unix socket's path fits.

// What a system call can block on.
enum call_subject {
    SUBJECT_NONE,
    SUBJECT_DESCRIPTOR, // The call's first argument.
    SUBJECT_FUTEX,
    SUBJECT_SEMAPHORE,
};

struct waiting_calls {
    __u8 subjects[2][WAITING_CALL_LIMIT]; // By number, in a 64-bit process and in a 32-bit one.
};

enum wait_kind {
    // These three come as a `struct path_record`.
    WAIT_FILE,
    WAIT_DEVICE,
    WAIT_FIFO,
    WAIT_FUTEX,
    WAIT_HELD_FUTEX,
    WAIT_ZERO_FUTEX,
    WAIT_SEMAPHORE,
    WAIT_SOCKET,
    WAIT_PROCESS,
    WAIT_CGROUP,
};

#define CONTENDED_MUTEX 2 // The futex value in glibc's, Rust's and most other mutexes.

// Classifies a futex wait by the call's second and third arguments.
static inline enum wait_kind futex_wait_kind(__u32 operation, __u32 value)
{
    operation &= FUTEX_CMD_MASK;
    if (operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2 ||
        (operation == FUTEX_WAIT && (value == CONTENDED_MUTEX || value & FUTEX_WAITERS)))
        return WAIT_HELD_FUTEX;
    return value ? WAIT_FUTEX : WAIT_ZERO_FUTEX;
}

// The record is cut after the terminator of `name`.
struct wait_record {
    __u16 tracepoint_id; // 0, which no tracepoint has.
    __u8 kind;
    __u32 kernel_tid; // For the last two kinds, the thread that is about to run.
    union {
        struct {
            __u64 address;
            __u64 inode, offset; // `inode` is a kernel address, or 0 for private memory.
        } futex;
        struct {
            __u32 set, number;
        } semaphore;
        struct {
            __u16 family, port, local_port; // `port` is in network byte order.
            __u8 address[16];
        } socket;
        struct {
            __u64 quota_ns, period_ns;
        } cgroup;
    };
    char name[WAIT_NAME_SIZE];
};
