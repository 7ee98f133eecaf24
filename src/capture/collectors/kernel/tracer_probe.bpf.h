// The kernel's half of tracer_probe.h: the ring, and which processes are the target's.
#pragma once

#include "capture/collectors/kernel/probe_settings.h"
#include "system/bpf/common.bpf.h"

#define MAP_SIZE 16384

// The members that any of the probes reads. libbpf finds them in the running kernel's BTF.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};
struct fs_struct {
    struct path root, pwd;
};
struct thread_struct {
    unsigned long fsbase;
};
struct task_struct {
    unsigned flags;
    int pid, tgid, exit_code;
    char comm[16];
    struct task_struct *group_leader;
    struct fs_struct *fs;
    struct files_struct *files;
    struct mm_struct *mm;
    struct signal_struct *signal;
    struct task_group *sched_task_group;
    struct thread_struct thread;
};
#pragma clang attribute pop

MAP(settings, BPF_MAP_TYPE_ARRAY, struct probe_settings, 1, 0);
MAP(processes, BPF_MAP_TYPE_LRU_HASH, __u64, MAP_SIZE, 0);
MAP(outputs, BPF_MAP_TYPE_PERF_EVENT_ARRAY, int, 0, 0); // libbpf sizes it to the number of CPUs.

static __always_inline struct task_struct *current_task(void)
{
    return (struct task_struct *)bpf_get_current_task();
}

static __always_inline bool probes_process(const struct probe_settings *given, __u32 pid)
{
    return given->probes_everyone || bpf_map_lookup_elem(&processes, &pid);
}

static __always_inline bool is_probed(const struct probe_settings *given)
{
    return probes_process(given, bpf_get_current_pid_tgid() >> 32);
}

static __always_inline void send(void *context, void *record, __u64 size)
{
    bpf_perf_event_output(context, &outputs, BPF_F_CURRENT_CPU, record, size);
}

SEC("raw_tracepoint/none")
int learn_root(void *context)
{
    struct probe_settings *given = only_value(&settings);
    struct task_struct *task = current_task();
    if (given) {
        given->root_dentry = (__u64)BPF_CORE_READ(task, fs, root.dentry);
        given->root_mount = (__u64)BPF_CORE_READ(task, fs, root.mnt);
    }
    return 0;
}

SEC("raw_tracepoint/sched_process_fork")
int follow_fork(struct bpf_raw_tracepoint_args *fork)
{
    const struct probe_settings *given = only_value(&settings);
    struct task_struct *child = (struct task_struct *)fork->args[1];
    __u32 pid = BPF_CORE_READ(child, tgid);
    __u64 nothing = 0;
    if (given && is_probed(given))
        bpf_map_update_elem(&processes, &pid, &nothing, BPF_NOEXIST);
    else
        bpf_map_delete_elem(&processes, &pid);
    return 0;
}
