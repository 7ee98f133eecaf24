// What the stack copier's two halves share: copier.bpf.c in the kernel, and the recorder.
#pragma once

#include "system/bpf/pid_space.h"

// The most bytes in one copy.
#define COPY_LIMIT (1280 * 1024)
// As much as fits a per-CPU map, in whole pages.
#define COPY_CHUNK_SIZE (28 * 1024)
#define COPIER_THREAD_SLOTS 1024
#define COPIER_MAX_PID (4 * 1024 * 1024)
#define COPIER_HOOKS 16
#define COPIER_KEYS 1024
// The words at the start of struct pt_regs, on the architecture that has most.
#define COPIER_REGISTERS 33

enum chunk_flag {
    CHUNK_FIRST = 1,
    CHUNK_LAST = 2,
    // The last chunk also says why the copy may have fallen short of the stack.
    CHUNK_AT_LIMIT = 4,
    CHUNK_AT_GUESS = 8, // The stack's top is not known, so the usual amount was copied.
    CHUNK_TRIMMED = 16, // Cut at the top that was learnt for the thread earlier.
};

// One record of the copier's ring. The bytes follow.
struct copy_chunk {
    __u32 size_of_raw_data; // The kernel writes this, and the rest is then aligned.
    __u16 flags;
    __u16 life; // Tells apart the threads and programs that have had one id.
    __u64 stack_pointer, pc;
    __u64 start, size;
    // perf takes 25 ns over each register that it writes, so its record has only the two above.
    __u64 registers[COPIER_REGISTERS];
};

struct copier_thread {
    // The recorder writes these. `learnt_top` is as in stack_tops.h, with the copier's life.
    __u64 learnt_top, is_deep;
    // The kernel's half remembers these.
    __u64 identity;
    __u64 floor; // The bottom of the stack below the thread pointer; 0 until it is looked up.
    __u64 hole_start, hole_end;
    // Where the thread keeps Go's current g, or 0; and how many searches were due.
    __u64 go_slot, go_searches;
};

enum copier_scope {
    COPIER_OF_MEMBERS,
    COPIER_OF_CGROUP,
    COPIER_OF_EVERYONE
};

struct copier_state {
    __u64 scope;
    struct pid_space pids;
    __u8 wanted_keys[COPIER_HOOKS][COPIER_KEYS];
    struct copier_thread threads[COPIER_THREAD_SLOTS];
    __u64 members[COPIER_MAX_PID / 64]; // A bit for each process of the target.
};

// The cookie of a tracepoint's program: its row of `wanted_keys`, and the field that has the key.
// Keys past the row all count as its last.
#define COPIER_COOKIE(hook, field_offset) ((__u64)(field_offset) << 32 | (hook))
