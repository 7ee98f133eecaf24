// Copies a program's arguments as it starts, and a process's status as it exits. Many processes are
// gone before /proc can be read. clang compiles it to BPF.
#include "capture/collectors/kernel/process_record.h"
#include "capture/collectors/kernel/tracer_probe.bpf.h"

#define SIGNAL_GROUP_EXIT 4

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct mm_struct {
    unsigned long arg_start, arg_end;
};
struct signal_struct {
    struct {
        int counter;
    } live;
    int group_exit_code;
    unsigned flags;
};
#pragma clang attribute pop

struct scratch {
    struct process_record record;
    char command[MAX_COMMAND_SIZE];
};

MAP(scratches, BPF_MAP_TYPE_PERCPU_ARRAY, struct scratch, 1, 0);

SEC("raw_tracepoint/sched_process_exec")
int at_exec(void *context)
{
    const struct probe_settings *given = only_value(&settings);
    struct scratch *out = only_value(&scratches);
    if (!given || !out || !is_probed(given))
        return 0;
    struct task_struct *task = current_task();
    __u64 start = BPF_CORE_READ(task, mm, arg_start);
    __u64 size = BPF_CORE_READ(task, mm, arg_end) - start;
    HIDE(size);
    if (size > MAX_COMMAND_SIZE)
        size = MAX_COMMAND_SIZE;
    out->record = (struct process_record){.uid = bpf_get_current_uid_gid(), .command_size = size};
    if (!bpf_probe_read_user(out->command, size, (void *)start))
        send(context, out, sizeof(out->record) + size);
    return 0;
}

SEC("raw_tracepoint/sched_process_exit")
int at_exit(void *context)
{
    const struct probe_settings *given = only_value(&settings);
    struct task_struct *task = current_task();
    struct signal_struct *shared = BPF_CORE_READ(task, signal);
    if (!given || BPF_CORE_READ(shared, live.counter) || !is_probed(given))
        return 0;
    struct process_record record = {.has_exited = true};
    record.wait_status = BPF_CORE_READ(shared, flags) & SIGNAL_GROUP_EXIT
                             ? BPF_CORE_READ(shared, group_exit_code)
                             : BPF_CORE_READ(task, group_leader, exit_code);
    send(context, &record, sizeof(record));
    return 0;
}
