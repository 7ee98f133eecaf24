// Runs at each context switch. It reports what the outgoing thread is blocking on, from the
// arguments of its system call, and what has kept the incoming thread off the CPU. So a call that
// does not block costs nothing. clang compiles it to BPF.
#include "capture/collectors/kernel/path_walk.bpf.h"
#include "capture/collectors/kernel/wait_record.h"

#define TASK_INTERRUPTIBLE 1
#define PF_IO_WORKER 0x10
#define MAX_GROUP_DEPTH 8
#define UNLIMITED (~0ULL)

enum {
    AF_UNIX = 1,
    AF_INET = 2,
    AF_INET6 = 10
};
enum file_type {
    TYPE_FIFO = 1,
    TYPE_CHARACTER = 2,
    TYPE_SOCKET = 12
};
// Word indexes in struct pt_regs.
enum {
    X86_BX = 5,
    X86_CX = 11,
    X86_DX,
    X86_SI,
    X86_DI,
    X86_CALL,
    ARM64_FIRST_X0 = 34,
    ARM64_CALL
};
#define X86_32_BIT_CS 0x23
#define ARM64_32_BIT_STATE 0x10

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct inode {
    unsigned short i_mode;
};
struct vm_area_struct {
    unsigned long vm_start, vm_flags, vm_pgoff;
    struct file *vm_file;
};
struct in6_addr {
    __u8 in6_u;
};
struct sock_common {
    __u32 skc_daddr;
    __u16 skc_dport, skc_num;
    unsigned short skc_family;
    struct in6_addr skc_v6_daddr;
};
struct socket {
    struct sock_common *sk; // Points at the sock's first member.
};
struct unix_sock {
    struct unix_address *addr;
    struct unix_sock *peer;
};
struct kernfs_node {
    const char *name;
};
struct cgroup {
    struct kernfs_node *kn;
};
struct cgroup_subsys_state {
    struct cgroup *cgroup;
};
struct cfs_bandwidth {
    __s64 period;
    __u64 quota, throttled_time;
};
struct task_group {
    struct cgroup_subsys_state css;
    struct task_group *parent;
    struct cfs_bandwidth cfs_bandwidth;
};
#pragma clang attribute pop

struct call {
    enum call_subject subject;
    __u64 arguments[3];
};

// The state when a thread became runnable.
struct readiness {
    __u64 time_ns, throttled_ns;
};

MAP(calls, BPF_MAP_TYPE_ARRAY, struct waiting_calls, 1, 0);
MAP(ready, BPF_MAP_TYPE_LRU_HASH, struct readiness, MAP_SIZE, 0);

static __always_inline void send_wait(void *context, struct wait_record *record, const void *name)
{
    long size = name ? bpf_probe_read_kernel_str(record->name, sizeof(record->name), name) : 1;
    if (size > 0)
        send(context, record,
             __builtin_offsetof(struct wait_record, name) + ((size - 1) & (WAIT_NAME_SIZE - 1)) +
                 1);
}

static __always_inline struct call current_call(void)
{
    const __u64 *saved = user_registers(bpf_get_current_task_btf());
    bool is_x86 = bpf_core_field_exists(((struct task_struct *)0)->thread.fsbase);
    __u64 number = (__u32)kernel_word(saved + (is_x86 ? X86_CALL : ARM64_CALL));
    bool is_32_bit = is_x86 ? (__u16)kernel_word(saved + X86_CS) == X86_32_BIT_CS
                            : kernel_word(saved + ARM64_PC + 1) & ARM64_32_BIT_STATE;
    const struct waiting_calls *known = only_value(&calls);
    HIDE(number);
    if (!known || number >= WAITING_CALL_LIMIT)
        return (struct call){SUBJECT_NONE};
    struct call call = {is_32_bit ? known->subjects[1][number] : known->subjects[0][number]};
    if (!call.subject)
        return call;
    call.arguments[0] = kernel_word(saved + (!is_x86     ? ARM64_FIRST_X0
                                             : is_32_bit ? X86_BX
                                                         : X86_DI));
    call.arguments[1] = kernel_word(saved + (!is_x86 ? 1 : is_32_bit ? X86_CX : X86_SI));
    call.arguments[2] = kernel_word(saved + (is_x86 ? X86_DX : 2));
    return call;
}

struct shared_place {
    __u64 address, inode, first_page; // `address` becomes the offset in the mapping.
    const void *name;
};

// Processes may have the memory at different addresses.
static long place_in_file(void *task, struct vm_area_struct *mapping, struct shared_place *place)
{
    const unsigned long may_share = 0x80;
    struct file *file = BPF_CORE_READ(mapping, vm_file);
    if (file && BPF_CORE_READ(mapping, vm_flags) & may_share) {
        place->inode = (__u64)BPF_CORE_READ(file, f_inode);
        place->first_page = BPF_CORE_READ(mapping, vm_pgoff);
        place->address -= BPF_CORE_READ(mapping, vm_start);
        place->name = BPF_CORE_READ(file, f_path.dentry, d_name.name);
    }
    return 0;
}

static __always_inline void tell_futex(void *context, const struct call *call,
                                       const struct probe_settings *given)
{
    struct shared_place place = {call->arguments[0]};
    if (!(call->arguments[1] & FUTEX_PRIVATE_FLAG))
        find_mapping((struct task_struct *)bpf_get_current_task_btf(), place.address, place_in_file,
                     &place, 0);
    struct wait_record record;
    __builtin_memset(&record, 0, sizeof(record));
    record.kind = futex_wait_kind(call->arguments[1], call->arguments[2]);
    record.futex.address = call->arguments[0];
    record.futex.inode = place.inode;
    record.futex.offset = place.first_page * given->page_size + place.address;
    send_wait(context, &record, place.name);
}

static __always_inline void tell_semaphore(void *context, const struct call *call)
{
    struct wait_record record;
    __builtin_memset(&record, 0, sizeof(record));
    record.kind = WAIT_SEMAPHORE;
    record.semaphore.set = call->arguments[0];
    // The semaphore number of the first operation.
    bpf_probe_read_user(&record.semaphore.number, sizeof(__u16), (void *)call->arguments[1]);
    send_wait(context, &record, NULL);
}

static __always_inline const char *path_of_unix_socket(struct unix_sock *socket)
{
    // The path follows a count, a length and the family. An abstract name starts with a zero.
    const unsigned path_offset = 10;
    const char *address =
        (void *)(BPF_CORE_READ(socket, peer, addr) ?: BPF_CORE_READ(socket, addr));
    return address ? address + path_offset + !(__u8)kernel_word(address + path_offset) : NULL;
}

static __always_inline void tell_socket(void *context, struct socket *socket)
{
    struct sock_common *ends = BPF_CORE_READ(socket, sk);
    struct wait_record record;
    __builtin_memset(&record, 0, sizeof(record));
    record.kind = WAIT_SOCKET;
    record.socket.family = BPF_CORE_READ(ends, skc_family);
    record.socket.port = BPF_CORE_READ(ends, skc_dport);
    record.socket.local_port = BPF_CORE_READ(ends, skc_num);
    const char *path = NULL;
    if (record.socket.family == AF_INET)
        bpf_core_read(record.socket.address, sizeof(__u32), &ends->skc_daddr);
    else if (record.socket.family == AF_INET6 && bpf_core_field_exists(ends->skc_v6_daddr))
        bpf_core_read(record.socket.address, sizeof(record.socket.address), &ends->skc_v6_daddr);
    else if (record.socket.family == AF_UNIX &&
             bpf_core_field_exists(((struct unix_sock *)0)->peer))
        path = path_of_unix_socket((struct unix_sock *)ends);
    if (path || record.socket.family == AF_INET || record.socket.family == AF_INET6)
        send_wait(context, &record, path);
}

static __always_inline void tell_descriptor(void *context, int fd,
                                            const struct probe_settings *given)
{
    struct file *file = file_of(fd);
    enum file_type type = BPF_CORE_READ(file, f_inode, i_mode) >> 12;
    if (type == TYPE_SOCKET) {
        tell_socket(context, BPF_CORE_READ(file, private_data));
        return;
    }
    struct scratch *out = only_value(&scratches);
    if (!file || !out)
        return;
    out->record.anchor = walk(&file->f_path, given, out);
    out->record.kind = type == TYPE_FIFO        ? WAIT_FIFO
                       : type == TYPE_CHARACTER ? WAIT_DEVICE
                                                : WAIT_FILE;
    __u32 size = *(volatile __u32 *)&out->record.names_size & (PROBED_PATH_SIZE - 1);
    out->text[size] = '\0';
    if (out->record.anchor != ANCHOR_NOWHERE)
        send(context, out, sizeof(out->record) + size + 1);
}

static __always_inline void tell_blocking(void *context, __u32 state,
                                          const struct probe_settings *given)
{
    struct task_struct *task = current_task();
    if (BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_IO_WORKER))
        return;
    struct call call = current_call();
    if (call.subject == SUBJECT_DESCRIPTOR)
        tell_descriptor(context, (int)call.arguments[0], given);
    else if (call.subject == SUBJECT_FUTEX && state & TASK_INTERRUPTIBLE)
        tell_futex(context, &call, given);
    else if (call.subject == SUBJECT_SEMAPHORE && state & TASK_INTERRUPTIBLE)
        tell_semaphore(context, &call);
}

// The nearest group with a limit on its CPU time, or NULL.
static __always_inline struct task_group *limited_group(struct task_struct *task)
{
    if (!bpf_core_field_exists(((struct task_group *)0)->cfs_bandwidth.quota))
        return NULL;
    struct task_group *group = BPF_CORE_READ(task, sched_task_group);
    for (int depth = 0; group && depth < MAX_GROUP_DEPTH; depth++) {
        if (BPF_CORE_READ(group, cfs_bandwidth.quota) != UNLIMITED)
            return group;
        group = BPF_CORE_READ(group, parent);
    }
    return NULL;
}

static __always_inline void note_ready(struct task_struct *task)
{
    struct task_group *group = limited_group(task);
    if (!group)
        return;
    __u32 tid = BPF_CORE_READ(task, pid);
    struct readiness now = {bpf_ktime_get_ns(), BPF_CORE_READ(group, cfs_bandwidth.throttled_time)};
    bpf_map_update_elem(&ready, &tid, &now, BPF_ANY);
}

// The group's total grows as a throttling ends. NULL unless that explains most of the wait.
static __always_inline struct task_group *throttling_group(struct task_struct *task, __u32 tid)
{
    struct task_group *group = limited_group(task);
    const struct readiness *before = group ? bpf_map_lookup_elem(&ready, &tid) : NULL;
    return before &&
                   2 * (BPF_CORE_READ(group, cfs_bandwidth.throttled_time) - before->throttled_ns) >
                       bpf_ktime_get_ns() - before->time_ns
               ? group
               : NULL;
}

static __always_inline void tell_readiness(void *context, struct task_struct *next,
                                           const char *outsider)
{
    struct wait_record record;
    __builtin_memset(&record, 0, sizeof(record));
    record.kernel_tid = BPF_CORE_READ(next, pid);
    struct task_group *group = throttling_group(next, record.kernel_tid);
    record.kind = group ? WAIT_CGROUP : WAIT_PROCESS;
    if (group) {
        record.cgroup.quota_ns = BPF_CORE_READ(group, cfs_bandwidth.quota);
        record.cgroup.period_ns = BPF_CORE_READ(group, cfs_bandwidth.period);
        send_wait(context, &record, BPF_CORE_READ(group, css.cgroup, kn, name));
    } else if (outsider) {
        send_wait(context, &record, outsider);
    }
}

SEC("raw_tracepoint/sched_switch")
int at_switch(struct bpf_raw_tracepoint_args *context)
{
    const struct probe_settings *given = only_value(&settings);
    if (!given)
        return 0;
    struct task_struct *previous = current_task(), *next = (void *)context->args[2];
    __u32 state = context->args[0] ? 0 : context->args[3], next_pid = BPF_CORE_READ(next, tgid);
    bool was_idle = !bpf_get_current_pid_tgid(), was_probed = !was_idle && is_probed(given);
    if (was_probed && state)
        tell_blocking(context, state, given);
    else if (was_probed)
        note_ready(previous);
    bool may_be_outsider = given->probes_everyone ? !given->records_everyone : !was_probed;
    if (next_pid && probes_process(given, next_pid))
        tell_readiness(context, next, !was_idle && may_be_outsider ? previous->comm : NULL);
    return 0;
}

SEC("raw_tracepoint/sched_wakeup")
int at_wakeup(struct bpf_raw_tracepoint_args *context)
{
    const struct probe_settings *given = only_value(&settings);
    struct task_struct *task = (void *)context->args[0];
    if (given && probes_process(given, BPF_CORE_READ(task, tgid)))
        note_ready(task);
    return 0;
}
