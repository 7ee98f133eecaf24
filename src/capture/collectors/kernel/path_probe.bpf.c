// The kernel's half of path_probe.h. clang compiles it to BPF.
#include "capture/collectors/kernel/path_record.h"
#include "system/bpf/common.bpf.h"

#define AT_FDCWD (-100)
#define CLONE_THREAD 0x10000
#define MAP_SIZE 16384
#define BITS_PER_LONG 64

// The members that we read. libbpf finds them in the running kernel's BTF.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct qstr {
    const unsigned char *name;
};
struct dentry {
    struct dentry *d_parent;
    struct qstr d_name;
};
struct vfsmount {
    struct dentry *mnt_root;
};
struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
};
struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};
struct file {
    struct path f_path;
};
struct fdtable {
    unsigned max_fds;
    struct file **fd;
    unsigned long *close_on_exec;
};
struct files_struct {
    struct fdtable *fdt;
};
struct fs_struct {
    struct path root, pwd;
};
struct task_struct {
    struct fs_struct *fs;
    struct files_struct *files;
};
struct trace_event_raw_sys_enter {
    long id;
    unsigned long args[6];
};
struct trace_event_raw_sys_exit {
    long id, ret;
};
struct trace_event_raw_task_newtask {
    int pid;
    unsigned long clone_flags;
};
#pragma clang attribute pop

struct open_arguments {
    const char *path;
    long folder;
};

// A walk keeps its count in here, where the verifier does not follow each value that it can take.
struct scratch {
    struct path_record record;
    char text[2 * PROBED_PATH_SIZE];
};

MAP(settings, BPF_MAP_TYPE_ARRAY, struct path_settings, 1, 0);
MAP(processes, BPF_MAP_TYPE_LRU_HASH, __u64, MAP_SIZE, 0);
MAP(arguments, BPF_MAP_TYPE_LRU_HASH, struct open_arguments, MAP_SIZE, 0);
MAP(scratches, BPF_MAP_TYPE_PERCPU_ARRAY, struct scratch, 1, 0);
MAP(outputs, BPF_MAP_TYPE_PERF_EVENT_ARRAY, int, 0, 0); // libbpf makes it one for each CPU.

static __always_inline struct task_struct *current_task(void)
{
    return (struct task_struct *)bpf_get_current_task();
}

static __always_inline bool is_probed(const struct path_settings *given)
{
    __u32 pid = bpf_get_current_pid_tgid() >> 32;
    return given->probes_everyone || bpf_map_lookup_elem(&processes, &pid);
}

static __always_inline bool takes_folder(const struct path_settings *given, long call)
{
    return call == given->calls[CALL_OPENAT] || call == given->calls[CALL_OPENAT2];
}

static __always_inline bool opens(const struct path_settings *given, long call)
{
    return call >= 0 && (takes_folder(given, call) || call == given->calls[CALL_OPEN] ||
                         call == given->calls[CALL_CREAT]);
}

static __always_inline const struct path *path_of(int fd)
{
    struct task_struct *task = current_task();
    if (fd == AT_FDCWD)
        return &BPF_CORE_READ(task, fs)->pwd;
    struct fdtable *table = BPF_CORE_READ(task, files, fdt);
    struct file *file = NULL;
    if ((unsigned)fd < BPF_CORE_READ(table, max_fds))
        bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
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

// As d_path does, which a tracepoint's program may not call.
static __noinline enum path_anchor walk(const struct path *path, const struct path_settings *given,
                                        struct scratch *out)
{
    const long within_mount =
        __builtin_preserve_field_info(((struct mount *)0)->mnt, BPF_FIELD_BYTE_OFFSET);
    volatile __u32 *size = &out->record.names_size;
    *size = 0;
    if (!path)
        return ANCHOR_NOWHERE;
    struct dentry *dentry = BPF_CORE_READ(path, dentry);
    struct mount *mount = (void *)((char *)BPF_CORE_READ(path, mnt) - within_mount);
#pragma clang loop unroll(disable)
    for (int depth = 0; depth < MAX_PROBED_DEPTH; depth++) {
        if (!(((__u64)dentry ^ given->root_dentry) | ((__u64)&mount->mnt ^ given->root_mount)))
            return ANCHOR_ROOT;
        if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
            struct mount *above = BPF_CORE_READ(mount, mnt_parent);
            if (above == mount)
                return ANCHOR_ROOT; // That of another mount namespace.
            dentry = BPF_CORE_READ(mount, mnt_mountpoint);
            mount = above;
            continue;
        }
        struct dentry *parent = BPF_CORE_READ(dentry, d_parent);
        if (parent == dentry)
            return ANCHOR_NOWHERE;
        const unsigned char *name = BPF_CORE_READ(dentry, d_name.name);
        long added = bpf_probe_read_kernel_str(out->text + (*size & (PROBED_PATH_SIZE - 1)),
                                               PROBED_NAME_SIZE, name);
        if (added <= 0 || *size + added >= PROBED_PATH_SIZE)
            break;
        *size += added;
        dentry = parent;
    }
    return ANCHOR_TOO_DEEP;
}

SEC("raw_tracepoint/none")
int learn_root(void *context)
{
    struct path_settings *given = only_value(&settings);
    struct task_struct *task = current_task();
    if (given) {
        given->root_dentry = (__u64)BPF_CORE_READ(task, fs, root.dentry);
        given->root_mount = (__u64)BPF_CORE_READ(task, fs, root.mnt);
    }
    return 0;
}

SEC("tracepoint/raw_syscalls/sys_enter")
int enter_call(struct trace_event_raw_sys_enter *call)
{
    const struct path_settings *given = only_value(&settings);
    if (!given || !opens(given, call->id) || !is_probed(given))
        return PASS_ON;
    __u32 tid = (__u32)bpf_get_current_pid_tgid();
    unsigned long first = call->args[0], second = call->args[1];
    bool has_folder = takes_folder(given, call->id);
    struct open_arguments kept = {(const char *)(has_folder ? second : first),
                                  has_folder ? (int)first : AT_FDCWD};
    bpf_map_update_elem(&arguments, &tid, &kept, BPF_ANY);
    return PASS_ON;
}

SEC("tracepoint/raw_syscalls/sys_exit")
int leave_call(struct trace_event_raw_sys_exit *call)
{
    const struct path_settings *given = only_value(&settings);
    if (!given || !opens(given, call->id) || !is_probed(given))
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
        bpf_perf_event_output(call, &outputs, BPF_F_CURRENT_CPU, out,
                              sizeof(out->record) + ((size + added) & (sizeof(out->text) - 1)));
    return PASS_ON;
}

SEC("tracepoint/task/task_newtask")
int follow_fork(struct trace_event_raw_task_newtask *task)
{
    const struct path_settings *given = only_value(&settings);
    __u32 pid = task->pid;
    __u64 nothing = 0;
    if (given && !(task->clone_flags & CLONE_THREAD) && is_probed(given))
        bpf_map_update_elem(&processes, &pid, &nothing, BPF_ANY);
    return PASS_ON;
}
