// Times the calls of kernel functions, at fentry and fexit or at kprobes.
//
// A thread's calls nest, with those of the interrupts that it takes, so each is kept under its
// depth. The recorder loads a copy of the first two programs for each function, and so they have no
// callbacks, which would need their types.
#pragma once

#include "capture/functions/interrupts.bpf.h"

#define LIFE_IN_KERNEL 0xffffffff

// The headers of libbpf 0.5 lack these.
static long (*const read_argument)(void *context, __u32 number, __u64 *ret) = (void *)183;
static long (*const read_result)(void *context, __u64 *ret) = (void *)184;

static __always_inline struct slot_key kernel_key(const struct hit *hit, __u32 depth)
{
    // Every CPU's idle thread has the id 0.
    __u32 thread = hit->task->pid ?: ~bpf_get_smp_processor_id();
    return (struct slot_key){thread, LIFE_IN_KERNEL, depth};
}

static __always_inline bool record_kernel_entry(const struct hit *hit, __u32 values, bool is_fentry)
{
    const struct value_list *list = bpf_map_lookup_elem(&value_lists, &values);
    struct probe_record *record = list ? open_record(hit, &hit->key, values) : 0;
    if (!record)
        return false;
    record->entry_address = bpf_get_func_ip(hit->registers);
    for (__u32 i = 0; i < MAX_PROBED_VALUES && i < list->count; i++) {
        if (is_fentry)
            read_argument(hit->registers, list->arguments[i].base, &record->arguments[i]);
        else
            record->arguments[i] = read_register(hit->registers, list->arguments[i].base);
        if (list->arguments[i].flags & PLACE_OF_TEXT)
            add_text(record, record->arguments[i]);
    }
    return true;
}

static __always_inline void enter_kernel_call(void *context, bool is_fentry)
{
    __u64 cookie = bpf_get_attach_cookie(context);
    __u32 function = cookie, values = cookie << 1 >> 33;
    struct hit hit;
    if (!begin_hit(&hit, context))
        return;
    bool in_interrupt = is_in_interrupt(&hit, is_fentry);
    bool is_kernels = hit.task->flags & PF_KTHREAD;
    if (in_interrupt ? function < TRIAL_COUNT || !hit.shared->is_recording
        : is_kernels ? !(cookie >> 63) || !hit.shared->is_recording
                     : !hit.thread->pid || !is_for_thread(&hit, function))
        return;
    // An interrupt that comes after this uses deeper slots.
    hit.key = kernel_key(&hit, hit.thread->kernel_depth++);
    struct call_slot *slot = find_slot(&hit);
    if (!slot)
        return;
    slot->pid = in_interrupt || is_kernels ? PID_OF_NO_THREAD : hit.thread->pid;
    slot->tid = in_interrupt || is_kernels ? bpf_get_smp_processor_id() : hit.thread->tid;
    slot->count = 1;
    slot->calls->function = function;
    slot->calls->has_record = false;
    if (values) {
        __u64 start_ns = bpf_ktime_get_ns();
        slot->calls->has_record = record_kernel_entry(&hit, values, is_fentry);
        add_overhead_since(&hit, start_ns);
    }
    slot->calls->overhead = *hit.overhead;
    slot->calls->start_ns = bpf_ktime_get_ns();
}

// Returns the open call `below` levels under the innermost, if it is a call of `function`. Leaves
// its key in `hit`.
static __always_inline struct call_slot *kernel_call_at(struct hit *hit, __u32 below,
                                                        __u32 function, bool in_interrupt)
{
    if (below >= hit->thread->kernel_depth)
        return 0;
    hit->key = kernel_key(hit, hit->thread->kernel_depth - below - 1);
    struct call_slot *slot = bpf_map_lookup_elem(&slots, &hit->key);
    return slot && slot->count && slot->calls->function == function &&
                   (!in_interrupt || slot->pid == PID_OF_NO_THREAD)
               ? slot
               : 0;
}

// The kernel may have skipped the program at an exit or two. Linux 6.1 refuses clang's loop here.
static __always_inline struct call_slot *find_kernel_call(struct hit *hit, __u32 function)
{
    // An interrupt must not end one of the thread's calls. An interrupt runs on the thread's stack
    // only if the thread has no open call. The preempt count cannot decide this, since some
    // functions return with a different count.
    bool in_interrupt = is_off_thread_stack(hit);
    return kernel_call_at(hit, 0, function, in_interrupt) ?: kernel_call_at(hit, 1, function, in_interrupt) ?: kernel_call_at(hit, 2, function, in_interrupt);
}

static __always_inline void send_kernel_call(const struct hit *hit, const struct call_slot *slot,
                                             const struct call_length *length, bool is_fentry)
{
    struct probe_record *record = bpf_map_lookup_elem(&records, &hit->key);
    const struct value_list *list = record ? bpf_map_lookup_elem(&value_lists, &record->values) : 0;
    if (list && time_record(hit, record, slot->calls, length)) {
        if (is_fentry)
            read_result(hit->registers, &record->result);
        else
            record->result = read_register(hit->registers, list->result.base);
        record->flags = slot->pid == PID_OF_NO_THREAD ? RECORD_OF_NO_THREAD : 0;
        send_record(hit, record, &kernel_outputs);
    }
    bpf_map_delete_elem(&records, &hit->key);
}

static __always_inline void leave_kernel_call(void *context, bool is_fentry)
{
    __u64 now_ns = bpf_ktime_get_ns();
    struct hit hit;
    if (!begin_hit(&hit, context))
        return;
    hit.now_ns = now_ns;
    struct call_slot *slot = find_kernel_call(&hit, (__u32)bpf_get_attach_cookie(context));
    if (!slot)
        return;
    enum trial trial = is_fentry ? TRIAL_OF_FENTRY : TRIAL_OF_KPROBE;
    struct call_length length = measure_call(&hit, slot->calls, true, trial);
    count_call(hit.shared, (struct cell_key){slot->pid, slot->tid, slot->calls->function}, &length,
               true);
    if (slot->calls->has_record) {
        __u64 start_ns = bpf_ktime_get_ns();
        send_kernel_call(&hit, slot, &length, is_fentry);
        add_overhead_since(&hit, start_ns);
    }
    slot->count = 0;
    *hit.overhead += hit.shared->costs[trial].whole;
    hit.thread->kernel_depth = hit.key.place;
}

// Every kernel has this function, and the programs are never attached to it.
SEC("fentry/schedule")
int at_fentry(void *context)
{
    enter_kernel_call(context, true);
    return 0;
}

SEC("fexit/schedule")
int at_fexit(void *context)
{
    leave_kernel_call(context, true);
    return 0;
}

SEC("kprobe")
int at_kprobe(void *registers)
{
    enter_kernel_call(registers, false);
    return 0;
}

SEC("kretprobe")
int at_kretprobe(void *registers)
{
    leave_kernel_call(registers, false);
    return 0;
}
