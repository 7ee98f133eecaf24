// What every program of function timing begins with: its thread, and the thread's open calls.
#pragma once

#include "capture/functions/cells.bpf.h"

// The members that we read. libbpf finds them in the running kernel's BTF.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct trace_uprobe {
    unsigned long offset;
};
struct uprobe_dispatch_data {
    struct trace_uprobe *tu;
};
struct uprobe_task {
    unsigned long vaddr; // While a probe's program runs, a struct uprobe_dispatch_data.
};
struct thread_struct {
    unsigned long fsbase;
};
struct thread_info {
    __u64 preempt_count; // On arm64.
};
struct pcpu_hot {
    int preempt_count; // On x86-64, in some versions.
};
struct cfs_rq {
    void *rq;
};
struct sched_entity {
    struct cfs_rq *cfs_rq;
};
struct task_struct {
    struct thread_info thread_info;
    struct sched_entity se;
    unsigned flags;
    int pid, tgid;
    void *stack;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    __u64 start_time, self_exec_id;
    struct uprobe_task *utask;
    struct thread_struct thread;
};
#pragma clang attribute pop

#include "system/bpf/own_ids.bpf.h"

// The headers of libbpf 0.5 lack this helper.
static long (*const read_task)(void *out, __u32 size, const void *address, struct task_struct *task,
                               __u64 flags) = (void *)191;

struct thread_state {
    __u64 overhead; // What its probes have cost so far.
    __u64 exec_id;  // 1 plus the task's exec id when the members below were set.
    __u32 pid, tid, life;
    __u32 kernel_depth;
};

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct thread_state);
} threads SEC(".maps");

MAP_BY(slots, BPF_MAP_TYPE_HASH, struct slot_key, struct call_slot, MAX_CALL_SLOTS,
       BPF_F_NO_PREALLOC);

// One firing of a probe.
struct hit {
    __u64 *registers;
    struct task_struct *task;
    struct timing_state *shared;
    struct thread_state *thread;
    __u64 *overhead; // The thread's, or the goroutine's.
    struct slot_key key;
    __u64 now_ns;
    __u64 extra_ns; // The cost of this hit's events, not yet added to the overhead.
    // A constant of each program. Without events, the verifier has a quarter of the work.
    __u64 makes_events;
    bool wants_stack; // The hit has sent a record that needs a stack.
};

static __always_inline bool is_x86(void)
{
    return bpf_core_field_exists(((struct task_struct *)0)->thread.fsbase);
}

static __always_inline bool begin_hit(struct hit *hit, void *registers)
{
    struct task_struct *task = (struct task_struct *)bpf_get_current_task_btf();
    struct timing_state *shared = only_value(&state);
    struct thread_state *thread =
        bpf_task_storage_get(&threads, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!shared || !thread)
        return false;
    if (thread->exec_id != task->self_exec_id + 1) {
        thread->exec_id = task->self_exec_id + 1;
        thread->pid = own_pid(task, &shared->pids);
        thread->tid = own_id(task, &shared->pids);
        thread->life = task->group_leader->start_time + task->self_exec_id;
    }
    *hit = (struct hit){
        registers, task, shared, thread, &thread->overhead, {task->tgid, thread->life}};
    return true;
}

static __always_inline struct call_slot *find_slot(const struct hit *hit)
{
    struct call_slot *slot = bpf_map_lookup_elem(&slots, &hit->key);
    if (slot)
        return slot;
    static const struct call_slot empty;
    bool is_full = bpf_map_update_elem(&slots, &hit->key, &empty, BPF_NOEXIST);
    __sync_fetch_and_add(is_full ? &hit->shared->untimed_calls : &hit->shared->slot_count, 1);
    return bpf_map_lookup_elem(&slots, &hit->key);
}

// A coroutine can go on in another thread, whose overhead says nothing about it.
static __always_inline bool shares_overhead(const struct hit *hit, const struct call_slot *slot)
{
    return slot->tid == hit->thread->tid || hit->overhead != &hit->thread->overhead;
}

// `exit` is the calibration trial that ends in the same way as this call.
static __always_inline struct call_length measure_call(const struct hit *hit,
                                                       const struct open_call *call,
                                                       bool knows_nested_cost, enum trial exit)
{
    const struct trial_cost *costs = hit->shared->costs;
    __u64 elapsed_ns = hit->now_ns - call->start_ns;
    __u64 step = less(costs[TRIAL_OF_STEP].own, costs[TRIAL_OF_RETURN_PROBE].own);
    // A newer kernel may emulate an instruction that we took to be stepped.
    bool was_stepped = call->entry_is_stepped && elapsed_ns * COST_UNIT > step / 2;
    __u64 own = exit == TRIAL_OF_POINTS   ? costs[TRIAL_OF_POINTS].own
                : exit == TRIAL_OF_FENTRY ? costs[TRIAL_OF_FENTRY].own
                : exit == TRIAL_OF_KPROBE ? costs[TRIAL_OF_KPROBE].own
                                          : costs[TRIAL_OF_RETURN_PROBE].own;
    struct call_length length = {.own_cost = own + was_stepped * step};
    if (knows_nested_cost)
        length.nested_cost = *hit->overhead - call->overhead;
    length.ns = less(elapsed_ns, length.nested_cost / COST_UNIT);
    if (call->function < TRIAL_COUNT)
        hit->shared->last_trial_ns = elapsed_ns;
    return length;
}

// The keeper has every probe, and its own calls are not the target's.
static __always_inline bool is_for_thread(const struct hit *hit, __u32 function)
{
    bool is_keeper = hit->thread->tid == hit->shared->keeper_tid;
    return function < TRIAL_COUNT ? is_keeper : !is_keeper && hit->shared->is_recording;
}
