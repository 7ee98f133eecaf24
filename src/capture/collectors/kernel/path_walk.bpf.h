// Finds the file behind a descriptor, and copies the names that make its path.
#pragma once

#include "capture/collectors/kernel/path_record.h"
#include "capture/collectors/kernel/tracer_probe.bpf.h"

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
struct file {
    struct path f_path;
    struct inode *f_inode;
    void *private_data;
};
struct fdtable {
    unsigned max_fds;
    struct file **fd;
    unsigned long *close_on_exec;
};
struct files_struct {
    struct fdtable *fdt;
};
#pragma clang attribute pop

// A walk keeps its byte count in this map, where the verifier does not track each value that it can
// take.
struct scratch {
    struct path_record record;
    char text[2 * PROBED_PATH_SIZE];
};

MAP(scratches, BPF_MAP_TYPE_PERCPU_ARRAY, struct scratch, 1, 0);

// Returns NULL if `fd` is not open.
static __always_inline struct file *file_of(int fd)
{
    struct task_struct *task = current_task();
    struct fdtable *table = BPF_CORE_READ(task, files, fdt);
    struct file *file = NULL;
    if ((unsigned)fd < BPF_CORE_READ(table, max_fds))
        bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
    return file;
}

// Does the job of d_path, which a tracepoint's program may not call.
static __noinline enum path_anchor walk(const struct path *path, const struct probe_settings *given,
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
                return ANCHOR_ROOT; // The root of another mount namespace.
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
