// A thread's ids as the recorder knows them, which in a container are not the kernel's.
//
// Include this file after a struct task_struct that has `thread_pid` and `group_leader`.
#pragma once

#include "system/bpf/common.bpf.h"
#include "system/bpf/pid_space.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct upid {
    int nr;
};
struct pid {
    unsigned level;
    struct upid numbers[1];
};
#pragma clang attribute pop

// The whole of a struct upid.
struct pid_entry {
    __u32 id, padding;
    __u64 namespace;
};

// The thread's entry for the namespace at `level`, or zeros.
static __always_inline struct pid_entry pid_entry(struct task_struct *task, __u64 level)
{
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    struct pid_entry entry = {0};
    if (BPF_CORE_READ(pid, level) >= level)
        bpf_probe_read_kernel(&entry, sizeof(entry), (char *)&pid->numbers + level * sizeof(entry));
    return entry;
}

// 0 for a thread outside the recorder's namespace.
static __always_inline __u32 own_id(struct task_struct *task, const struct pid_space *space)
{
    struct pid_entry entry = pid_entry(task, space->level);
    return !space->level || entry.namespace == space->namespace ? entry.id : 0;
}

static __always_inline __u32 own_pid(struct task_struct *task, const struct pid_space *space)
{
    return own_id(BPF_CORE_READ(task, group_leader), space);
}

// For a program that the recorder runs itself.
static __always_inline void learn_pid_space(struct pid_space *space)
{
    struct task_struct *task = (struct task_struct *)bpf_get_current_task();
    space->level = BPF_CORE_READ(task, thread_pid, level);
    space->namespace = pid_entry(task, space->level).namespace;
}
