// Adds binary/unwind/uprobe_frames.h to the copy of a thread that has met a uprobe.
#pragma once

#define X86_BREAKPOINT 0xcc
#define X86_SLOT_SIZE 128
// From Linux 6.11, a return probe's code pushes three registers, makes a system call, and then
// pops two with these instructions before it returns.
#define PUSHED_SIZE 24
#define POP_R11 0x41
#define POP_RCX 0x59

static __always_inline struct uprobe_frames *uprobe_frames_of(struct scratch *scratch)
{
    return (struct uprobe_frames *)scratch->bytes;
}

static long take_return(__u32 index, struct job *job)
{
    struct uprobe_frames *frames = uprobe_frames_of(job->scratch);
    struct return_instance *instance = (void *)job->scratch->found;
    if (!instance)
        return 1;
    frames->returns[index % MAX_UPROBE_RETURNS] = (struct uprobe_return){
        BPF_CORE_READ(instance, stack), BPF_CORE_READ(instance, orig_ret_vaddr)};
    frames->count++;
    job->scratch->found = (__u64)BPF_CORE_READ(instance, next);
    return 0;
}

// Fixes up the frames of a thread that is in the return probes' trampoline.
static __always_inline void leave_trampoline(struct uprobe_frames *frames,
                                             struct return_instance *instance)
{
    __u64 after = frames->returns->place + 8;
    if (frames->count && after - frames->stack_pointer <= PUSHED_SIZE) {
        frames->returned_from = BPF_CORE_READ(instance, func);
        frames->pc = frames->returns->address;
        frames->stack_pointer = after;
        return;
    }
    __u8 next = user_word(frames->pc);
    frames->stack_pointer += next == POP_R11 ? PUSHED_SIZE : next == POP_RCX ? 16 : 8;
    frames->pc = user_word(frames->stack_pointer - 8);
}

static __always_inline void copy_uprobe_frames(struct job *job)
{
    struct scratch *scratch = job->scratch;
    struct task_struct *task = job->task;
    if (!bpf_core_field_exists(task->utask) || !task->utask)
        return;
    struct uprobe_task *probes = task->utask;
    __u64 pc = scratch->chunk.pc, slot = probes->xol_vaddr;
    bool is_stepping = slot && pc - slot < X86_SLOT_SIZE;
    bool is_returning =
        is_x86(task) && pc - BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr) < X86_SLOT_SIZE;
    __u16 around = is_x86(task) ? user_word(pc - 1) : 0;
    bool follows_breakpoint = (__u8)around == X86_BREAKPOINT && around >> 8 != X86_BREAKPOINT;
    struct return_instance *instance = BPF_CORE_READ(task, utask, return_instances);
    if (!is_stepping && !is_returning && !follows_breakpoint && !instance)
        return;
    if (scratch->chunk.size && !send_chunk(job)) {
        scratch->room = 0;
        return;
    }
    struct uprobe_frames *frames = uprobe_frames_of(scratch);
    frames->pc = is_stepping ? probes->vaddr + (pc - slot) : pc;
    frames->stack_pointer = scratch->chunk.stack_pointer;
    frames->follows_breakpoint = follows_breakpoint && !is_stepping && !is_returning;
    frames->returned_from = frames->count = 0;
    scratch->found = (__u64)instance;
    repeat(MAX_UPROBE_RETURNS, take_return, job, 0);
    if (is_returning)
        leave_trampoline(frames, instance);
    scratch->chunk.start = UPROBE_FRAMES_ADDRESS;
    scratch->chunk.size = __builtin_offsetof(struct uprobe_frames, returns) +
                          frames->count * sizeof(struct uprobe_return);
}
