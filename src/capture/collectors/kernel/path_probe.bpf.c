// The kernel's half of path_probe.h. clang compiles it to BPF.
#include "capture/collectors/kernel/path_walk.bpf.h"

#define AT_FDCWD (-100)
#define BITS_PER_LONG 64

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct trace_event_raw_sys_enter {
    long id;
    unsigned long args[6];
};
struct trace_event_raw_sys_exit {
    long id, ret;
};
#pragma clang attribute pop

struct open_arguments {
    const char *path;
    long folder;
};

MAP(calls, BPF_MAP_TYPE_ARRAY, struct opening_calls, 1, 0);
MAP(arguments, BPF_MAP_TYPE_LRU_HASH, struct open_arguments, MAP_SIZE, 0);

static __always_inline bool takes_folder(const struct opening_calls *known, long call)
{
    return call == known->numbers[CALL_OPENAT] || call == known->numbers[CALL_OPENAT2];
}

static __always_inline bool opens(const struct opening_calls *known, long call)
{
    return call >= 0 && (takes_folder(known, call) || call == known->numbers[CALL_OPEN] ||
                         call == known->numbers[CALL_CREAT]);
}

static __always_inline const struct path *path_of(int fd)
{
    struct task_struct *task = current_task();
    if (fd == AT_FDCWD)
        return &BPF_CORE_READ(task, fs)->pwd;
    struct file *file = file_of(fd);
    return file ? &file->f_path : NULL;
}

static __always_inline bool closes_on_exec(unsigned fd)
{
    struct task_struct *task = current_task();
    unsigned long word = 0;
    bpf_probe_read_kernel(&word, sizeof(word),
                          BPF_CORE_READ(task, files, fdt, close_on_exec) + fd / BITS_PER_LONG);
    return word >> fd % BITS_PER_LONG & 1;
}

SEC("tracepoint/raw_syscalls/sys_enter")
int enter_call(struct trace_event_raw_sys_enter *call)
{
    const struct probe_settings *given = only_value(&settings);
    const struct opening_calls *known = only_value(&calls);
    if (!given || !known || !opens(known, call->id) || !is_probed(given))
        return PASS_ON;
    __u32 tid = (__u32)bpf_get_current_pid_tgid();
    unsigned long first = call->args[0], second = call->args[1];
    bool has_folder = takes_folder(known, call->id);
    struct open_arguments kept = {(const char *)(has_folder ? second : first),
                                  has_folder ? (int)first : AT_FDCWD};
    bpf_map_update_elem(&arguments, &tid, &kept, BPF_ANY);
    return PASS_ON;
}

SEC("tracepoint/raw_syscalls/sys_exit")
int leave_call(struct trace_event_raw_sys_exit *call)
{
    const struct probe_settings *given = only_value(&settings);
    const struct opening_calls *known = only_value(&calls);
    if (!given || !known || !opens(known, call->id) || !is_probed(given))
        return PASS_ON;
    __u32 tid = (__u32)bpf_get_current_pid_tgid();
    const struct open_arguments *found = bpf_map_lookup_elem(&arguments, &tid);
    struct scratch *out = only_value(&scratches);
    if (!found || !out)
        return PASS_ON;
    struct open_arguments kept = *found;
    bpf_map_delete_elem(&arguments, &tid);

    int fd = (int)call->ret;
    out->record.closes_on_exec = fd >= 0 && closes_on_exec(fd);
    out->record.anchor = walk(path_of(fd < 0 ? (int)kept.folder : fd), given, out);
    __u32 size = *(volatile __u32 *)&out->record.names_size & (PROBED_PATH_SIZE - 1);
    long added = 1;
    if (fd >= 0 && out->record.anchor != ANCHOR_NOWHERE)
        out->text[size] = '\0';
    else
        added = bpf_probe_read_user_str(out->text + size, PROBED_PATH_SIZE, kept.path);
    if (added > 0)
        send(call, out, sizeof(out->record) + ((size + added) & (sizeof(out->text) - 1)));
    return PASS_ON;
}
