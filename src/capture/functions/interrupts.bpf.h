// Whether a kernel function's probe has fired in an interrupt.
#pragma once

#include "capture/functions/records.bpf.h"

// The parts of the preempt count. An NMI counts as a hard interrupt too.
#define SERVING_SOFTIRQ 0x100
#define ONE_HARDIRQ 0x10000
#define HARDIRQS 0xf0000
#define ONE_NMI 0x100000
#define NMIS 0xf00000

#define X86_ORIG_AX 15 // In struct pt_regs.
#define MAX_TASK_STACK (32 * 1024)

// Returns 0 if the count cannot be found. See preempt_count.h.
static __always_inline __u32 read_preempt_count(const struct hit *hit)
{
    struct task_struct *task = hit->task;
    if (bpf_core_field_exists(task->thread_info.preempt_count))
        return task->thread_info.preempt_count;
    __s64 distance = hit->shared->preempt_count_distance;
    if (!bpf_core_field_exists(task->se.cfs_rq) || !distance)
        return 0;
    struct cfs_rq *queue = task->se.cfs_rq;
    void *address = BPF_CORE_READ(queue, rq) + distance;
    struct pcpu_hot *hot = address;
    if (bpf_core_field_exists(hot->preempt_count))
        return BPF_CORE_READ(hot, preempt_count);
    __u32 count = 0;
    bpf_probe_read_kernel(&count, sizeof(count), address);
    return count;
}

// A program's context lies on the stack in use.
static __always_inline bool is_off_thread_stack(const struct hit *hit)
{
    void *context = hit->registers;
    struct task_struct *task = hit->task;
    __u64 address = 0;
    bpf_probe_read_kernel(&address, sizeof(address), &context);
    return address - (__u64)BPF_CORE_READ(task, stack) >= MAX_TASK_STACK;
}

static __always_inline bool is_in_interrupt(const struct hit *hit, bool is_fentry)
{
    __u32 count = read_preempt_count(hit);
    // x86-64 counts a kprobe's breakpoint as an NMI. A kprobe that ftrace calls has no breakpoint,
    // and has 0 in this register.
    if (!is_fentry && is_x86() && count & NMIS &&
        read_register(hit->registers, X86_ORIG_AX) == ~0ULL)
        count -= ONE_NMI + ONE_HARDIRQ;
    // The functions that raise the count, such as irq_enter_rcu, start before the count shows the
    // interrupt.
    return count & (HARDIRQS | SERVING_SOFTIRQ) || is_off_thread_stack(hit);
}
