// The kernel's half of copier.h. clang compiles it to BPF.
#include "binary/unwind/go_stacks.h"
#include "binary/unwind/uprobe_frames.h"
#include "capture/copier/layout.h"
#include "system/bpf/common.bpf.h"

#ifndef MEETS_UPROBES
#define MEETS_UPROBES false
#endif

#define PAGE 4096UL
#define PF_FORKNOEXEC 0x40
#define TOP_BITS 48
#define TOP_MASK ((1UL << TOP_BITS) - 1)
#define TOP_MARGIN 256
// How far a stack's top may be, untouched pages included.
#define MAX_SPAN (16UL << 20)
#define USUAL_COPY (64UL << 10)
// Meeting an untouched page costs a fault. A CPU's budget grows by one fault in this time, and
// accumulates.
#define NS_PER_FAULT 4096
#define MAX_SAVED_FAULTS (MAX_SPAN / PAGE)
// The signal frame, with the largest vector registers, lies within this of its stack's top.
#define MAX_SIGNAL_FRAME (16UL << 10)

// The members that we read. libbpf finds them in the running kernel's BTF.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct xol_area {
    unsigned long vaddr;
};
struct uprobes_state {
    struct xol_area *xol_area;
};
struct return_instance {
    unsigned long func, stack, orig_ret_vaddr;
    struct return_instance *next;
};
struct uprobe_task {
    unsigned long vaddr, xol_vaddr;
    struct return_instance *return_instances;
};
struct mm_struct {
    unsigned long start_stack;
    struct uprobes_state uprobes_state;
};
struct vm_area_struct {
    unsigned long vm_start;
};
struct thread_struct {
    unsigned long fsbase; // x86-64
    struct {
        unsigned long tp_value;
    } uw; // arm64
};
struct task_struct {
    unsigned flags;
    int pid, tgid;
    struct mm_struct *mm;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    __u64 start_time, self_exec_id;
    unsigned long sas_ss_sp, sas_ss_size;
    struct uprobe_task *utask;
    struct thread_struct thread;
};
#pragma clang attribute pop

#include "system/bpf/own_ids.bpf.h"

// For go.bpf.h.
struct go_scratch {
    __u64 thread_pointer, thread_id;
    __u64 first_slot, tries, slot;
    __u64 g, m;
    __u64 goroutine_start, goroutine_end, system_end; // An end is 0 if it is not known.
    struct go_stacks stacks;
    __u64 m_words[25], g_words[13];
};

// The progress of a copy is kept in this map value, where the verifier does not track each value
// that it can take.
struct scratch {
    __u64 busy;
    __u64 at, end, room;
    __u64 passes_holes, may_skip_hole;
    __u64 hole_start;                 // The start of the current hole, or 0.
    __u64 longest_start, longest_end; // The longest hole so far.
    __u64 faults, faults_ns;
    __u64 found;
    struct go_scratch go;
    struct copy_chunk chunk;
    __u8 bytes[COPY_CHUNK_SIZE + PAGE / 2];
};

MAP(state, BPF_MAP_TYPE_ARRAY, struct copier_state, 1, BPF_F_MMAPABLE);
MAP(cgroup, BPF_MAP_TYPE_CGROUP_ARRAY, int, 1, 0);
MAP(scratches, BPF_MAP_TYPE_PERCPU_ARRAY, struct scratch, 1, 0);
MAP(outputs, BPF_MAP_TYPE_PERF_EVENT_ARRAY, int, 0, 0); // libbpf sizes it to the number of CPUs.

struct job {
    void *context;
    struct scratch *scratch;
    struct task_struct *task;
};

static __always_inline bool is_x86(struct task_struct *task)
{
    return bpf_core_field_exists(task->thread.fsbase);
}

static __always_inline __u64 thread_pointer(struct task_struct *task)
{
    return is_x86(task) ? task->thread.fsbase : task->thread.uw.tp_value;
}

static __always_inline __u64 *member_word(struct copier_state *shared, __u64 pid)
{
    HIDE(pid);
    return &shared->members[pid % COPIER_MAX_PID / 64];
}

static __always_inline bool is_member(struct copier_state *shared, __u32 pid)
{
    return *member_word(shared, pid) >> pid % 64 & 1;
}

// False if the ring is full.
static __always_inline bool send_chunk(struct job *job)
{
    struct copy_chunk *chunk = &job->scratch->chunk;
    __u64 size = chunk->size;
    if (size > COPY_CHUNK_SIZE)
        return false;
    bool sent = !bpf_perf_event_output(job->context, &outputs, BPF_F_CURRENT_CPU, &chunk->flags,
                                       sizeof(*chunk) - sizeof(chunk->size_of_raw_data) + size);
    chunk->size = 0;
    chunk->flags &= ~CHUNK_FIRST;
    return sent;
}

// Steps past an untouched page. The longest hole of this thread's last copy is skipped whole if
// both its ends are still untouched.
static __always_inline void pass_hole(struct scratch *scratch, __u64 page)
{
    __u8 byte;
    scratch->hole_start = scratch->hole_start ?: page;
    scratch->at = page + PAGE;
    if (scratch->may_skip_hole && page >= scratch->longest_start &&
        page + 2 * PAGE < scratch->longest_end &&
        bpf_probe_read_user(&byte, 1, (void *)(scratch->longest_end - PAGE))) {
        scratch->at = scratch->longest_end;
        scratch->chunk.flags |= CHUNK_TRIMMED;
    }
    if (scratch->at - scratch->hole_start > scratch->longest_end - scratch->longest_start) {
        scratch->longest_start = scratch->hole_start;
        scratch->longest_end = scratch->at;
    }
}

// Returns 1 to stop. With no `room` left and no CHUNK_AT_LIMIT, the ring was full.
static long copy_page(__u32 index, struct job *job)
{
    struct scratch *scratch = job->scratch;
    struct copy_chunk *chunk = &scratch->chunk;
    __u64 at = scratch->at;
    if (at >= scratch->end)
        return 1;
    if (scratch->room < 2 * PAGE) {
        chunk->flags |= CHUNK_AT_LIMIT;
        return 1;
    }
    if (chunk->size && (chunk->start + chunk->size != at || chunk->size > COPY_CHUNK_SIZE - PAGE) &&
        !send_chunk(job)) {
        scratch->room = 0;
        return 1;
    }
    __u64 size = PAGE - at % PAGE, used = chunk->size;
    size = size < scratch->end - at ? size : scratch->end - at;
    HIDE(size);
    HIDE(used);
    if (size > PAGE || used > COPY_CHUNK_SIZE - PAGE)
        return 1;
    if (bpf_probe_read_user(scratch->bytes + used, size, (void *)at)) {
        // The red zone can reach into a page that is untouched.
        bool is_below_stack = !index && at + size <= chunk->stack_pointer;
        if (!is_below_stack && (!scratch->passes_holes || !scratch->faults)) {
            chunk->flags &= ~CHUNK_AT_GUESS;
            return 1;
        }
        scratch->faults -= !is_below_stack;
        pass_hole(scratch, at - at % PAGE);
        return 0;
    }
    chunk->start = used ? chunk->start : at;
    chunk->size = used + size;
    scratch->hole_start = 0;
    scratch->at = at + size;
    scratch->room -= size;
    return 0;
}

static __always_inline void copy_range(struct job *job, __u64 stack_pointer, __u64 end)
{
    __u64 red_zone = is_x86(job->task) ? 128 : 0;
    job->scratch->at = (stack_pointer - red_zone) & ~7UL;
    job->scratch->end = (end + 7) & ~7UL;
    job->scratch->hole_start = 0;
    repeat(MAX_SPAN / PAGE + 2, copy_page, job, 0);
}

// The outermost signal frame is the first from the top to describe the stack that it is on.
static long look_for_signal_frame(__u32 index, struct job *job)
{
    struct task_struct *task = job->task;
    __u64 uc_stack = ((task->sas_ss_sp + task->sas_ss_size) & ~15UL) - 16 * (index + 1);
    if (user_word(uc_stack) != task->sas_ss_sp || user_word(uc_stack + 16) != task->sas_ss_size)
        return 0;
    // From uc_stack to the stack pointer in uc_mcontext.
    job->scratch->found = user_word(uc_stack + (is_x86(task) ? 144 : 416));
    return 1;
}

// Returns the stack pointer of the code that the signal interrupted, or 0.
static __always_inline __u64 copy_signal_stack(struct job *job, __u64 stack_pointer)
{
    struct scratch *scratch = job->scratch;
    scratch->passes_holes = true;
    copy_range(job, stack_pointer, job->task->sas_ss_sp + job->task->sas_ss_size);
    scratch->found = 0;
    repeat(MAX_SIGNAL_FRAME / 16, look_for_signal_frame, job, 0);
    return scratch->found;
}

static long take_floor(struct task_struct *task, struct vm_area_struct *mapping, struct job *job)
{
    job->scratch->found = mapping->vm_start;
    return 0;
}

// glibc and musl put a thread's descriptor just above its stack, and point a register at it.
static __always_inline __u64 thread_stack_top(struct job *job, struct copier_thread *thread,
                                              __u64 stack_pointer)
{
    struct task_struct *task = job->task;
    __u64 pointer = thread_pointer(task);
    __u64 span = pointer - stack_pointer;
    if (span <= USUAL_COPY)
        return pointer;
    if (span > MAX_SPAN || !(task->flags & PF_FORKNOEXEC))
        return 0;
    if (!thread->floor) {
        // Go's register points into its heap, and not at its own address.
        bool is_descriptor = !is_x86(task) || user_word(pointer) == pointer;
        job->scratch->found = is_descriptor ? 0 : pointer;
        if (is_descriptor)
            find_mapping(task, pointer - 1, take_floor, job, 0);
        thread->floor = job->scratch->found;
    }
    return stack_pointer >= thread->floor ? pointer : 0;
}

static __always_inline void copy_own_stack(struct job *job, struct copier_thread *thread,
                                           __u64 stack_pointer)
{
    struct scratch *scratch = job->scratch;
    __u64 end = scratch->go.system_end ?: job->task->mm->start_stack + TOP_MARGIN;
    __u64 learnt = thread->learnt_top;
    learnt = learnt >> TOP_BITS == scratch->chunk.life ? learnt & TOP_MASK : 0;
    scratch->may_skip_hole = learnt != TOP_MASK;
    scratch->passes_holes = true;
    if (end - stack_pointer > MAX_SPAN) {
        end = thread_stack_top(job, thread, stack_pointer);
        if (!end) {
            scratch->passes_holes = false;
            end = stack_pointer + (thread->is_deep ? MAX_SPAN : USUAL_COPY);
            scratch->chunk.flags |= CHUNK_AT_GUESS;
        }
        if (learnt > stack_pointer && learnt + TOP_MARGIN < end) {
            end = learnt + TOP_MARGIN;
            scratch->chunk.flags = (scratch->chunk.flags & ~CHUNK_AT_GUESS) | CHUNK_TRIMMED;
        }
    }
    scratch->longest_start = thread->hole_start;
    scratch->longest_end = thread->hole_end;
    copy_range(job, stack_pointer, end);
    thread->hole_start = scratch->longest_start;
    thread->hole_end = scratch->longest_end;
}

#include "capture/copier/go.bpf.h"
#include "capture/copier/uprobes.bpf.h"

static __always_inline void refill_fault_budget(struct scratch *scratch)
{
    if (scratch->faults == MAX_SAVED_FAULTS)
        return;
    __u64 earned = (bpf_ktime_get_ns() - scratch->faults_ns) / NS_PER_FAULT;
    scratch->faults_ns += earned * NS_PER_FAULT;
    earned += scratch->faults;
    scratch->faults = earned < MAX_SAVED_FAULTS ? earned : MAX_SAVED_FAULTS;
}

// Unless `in_context`, takes the registers that the thread entered the kernel with.
static __always_inline void take_registers(struct job *job, bool in_context)
{
    struct copy_chunk *chunk = &job->scratch->chunk;
    bool x86 = is_x86(job->task);
    if (in_context) {
#pragma unroll
        for (int i = 0; i < X86_REGISTERS; i++)
            chunk->registers[i] = ((volatile __u64 *)job->context)[i];
    } else {
        bpf_probe_read_kernel(chunk->registers,
                              (x86 ? X86_REGISTERS : COPIER_REGISTERS) * sizeof(__u64),
                              user_registers(job->task));
    }
    chunk->stack_pointer = x86 ? chunk->registers[X86_SP] : chunk->registers[ARM64_SP];
    chunk->pc = x86 ? chunk->registers[X86_IP] : chunk->registers[ARM64_PC];
}

static __always_inline void finish_copy(struct job *job)
{
    job->scratch->chunk.flags |= CHUNK_LAST;
    if (job->scratch->room)
        send_chunk(job);
    *(volatile __u64 *)&job->scratch->busy = false;
}

#include "capture/copier/python.bpf.h"

// The program in the map `tail_calls`, if there is one, finishes the copy.
static __always_inline void copy_stack(void *context, struct copier_state *shared, void *tail_calls,
                                       bool is_sample)
{
    struct task_struct *task = (struct task_struct *)bpf_get_current_task_btf();
    struct scratch *scratch = only_value(&scratches);
    if (!scratch || scratch->busy || task->flags & PF_KTHREAD)
        return;
    __u64 level = shared->pids.level;
    if (shared->scope == COPIER_OF_MEMBERS
            ? !is_member(shared, level ? own_pid(task, &shared->pids) : task->tgid)
            : shared->scope == COPIER_OF_CGROUP && !bpf_current_task_under_cgroup(&cgroup, 0))
        return;
    struct copier_thread *thread =
        &shared->threads[(level ? own_id(task, &shared->pids) : task->pid) % COPIER_THREAD_SLOTS];
    __u64 identity = task->start_time + task->self_exec_id;
    if (thread->identity != identity)
        *thread = (struct copier_thread){.identity = identity};

    // An interrupt that comes meanwhile leaves the scratch alone.
    *(volatile __u64 *)&scratch->busy = true;
    refill_fault_budget(scratch);
    scratch->room = COPY_LIMIT;
    scratch->may_skip_hole = false;
    scratch->chunk.flags = CHUNK_FIRST;
    scratch->chunk.life = (__u16)identity;
    scratch->chunk.start = scratch->chunk.size = 0;
    struct job job = {context, scratch, task};
    // A precise event's registers are from a little before the interrupt.
    take_registers(&job, is_sample && is_x86(task) && ((__u64 *)context)[X86_CS] & 3);
    __u64 stack_pointer = scratch->chunk.stack_pointer;
    // A thread that has given up its memory gets an empty copy.
    if (!task->mm)
        stack_pointer = 0;
    else if (stack_pointer - task->sas_ss_sp < task->sas_ss_size)
        stack_pointer = copy_signal_stack(&job, stack_pointer);
    stack_pointer = plan_go_copy(&job, thread, stack_pointer);
    if (stack_pointer && scratch->room)
        copy_own_stack(&job, thread, stack_pointer);
    if (scratch->room)
        copy_goroutine(&job);
    if (MEETS_UPROBES && scratch->room)
        copy_uprobe_frames(&job);
    if (scratch->room)
        bpf_tail_call(context, tail_calls, 0);
    finish_copy(&job);
}

SEC("perf_event")
int copy_at_sample(void *registers)
{
    struct copier_state *shared = only_value(&state);
    if (shared)
        copy_stack(registers, shared, &python_sample, true);
    return PASS_ON;
}

SEC("tracepoint")
int copy_before_record(void *record)
{
    struct copier_state *shared = only_value(&state);
    __u64 cookie = bpf_get_attach_cookie(record);
    __u32 key = 0;
    bpf_probe_read_kernel(&key, sizeof(key), (char *)record + (cookie >> 32));
    __u64 index = key < COPIER_KEYS ? key : COPIER_KEYS - 1;
    HIDE(index);
    if (shared && shared->wanted_keys[cookie % COPIER_HOOKS][index % COPIER_KEYS])
        copy_stack(record, shared, &python_before, false);
    return PASS_ON;
}

SEC("raw_tracepoint")
int copy_after_record(void *arguments)
{
    struct copier_state *shared = only_value(&state);
    if (shared)
        copy_stack(arguments, shared, &python_after, false);
    return 0;
}

// A program of function timing calls this.
SEC("uprobe")
int copy_after_probe(void *registers)
{
    struct copier_state *shared = only_value(&state);
    if (shared)
        copy_stack(registers, shared, &python_probe, false);
    return 0;
}

SEC("raw_tracepoint")
int follow_fork(struct task_struct **tasks)
{
    struct copier_state *shared = only_value(&state);
    if (!shared)
        return 0;
    __u32 parent = own_pid(tasks[0], &shared->pids), child = own_pid(tasks[1], &shared->pids);
    __u64 *word = member_word(shared, child), bit = 1UL << child % 64;
    if (parent && is_member(shared, parent))
        __sync_fetch_and_or(word, bit);
    else if (child != parent)
        __sync_fetch_and_and(word, ~bit);
    return 0;
}

// The recorder runs this itself.
SEC("raw_tracepoint")
int learn_namespace(void *arguments)
{
    struct copier_state *shared = only_value(&state);
    if (shared)
        learn_pid_space(&shared->pids);
    return 0;
}
