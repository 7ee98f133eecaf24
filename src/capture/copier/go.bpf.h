// Adds the other stack of a Go program's thread to the copy, with binary/unwind/go_stacks.h.
//
// The runtime has a `g` for each stack and an `m` for each thread, and keeps the current g in a
// thread-local variable. Only the linker knows where that is, so it is searched for: a g leads to
// an m that has the thread's id, and whose first g leads back. The copier needs no setup for a
// process, so it works from the first sample. Every thread that runs Go code has a signal stack,
// and threads without one are skipped at once.
#pragma once

#define GO_SIGNAL_STACK_SIZE (32UL << 10)
// Thread-local storage is searched one window of this many words at a time.
#define GO_WINDOW 512
#define GO_WINDOWS 16
// How much of the system stack's top is searched for a stack pointer that the vdso has saved.
#define GO_SAVED_WORDS 32
#define GO_LOWEST_OBJECT 65536

// Offsets in words. Go 1.25 took a word out of struct gobuf, which moves the members marked below
// one word earlier.
enum {
    G_STACK_LOW,
    G_STACK_HIGH,
    G_M = 6,
    G_SAVED_SP,
    G_SAVED_PC,
    G_SAVED_LINK = 12, // One earlier since Go 1.25.
    M_G0 = 0,
    M_THREAD_ID = 9,  // One earlier since Go 1.25.
    M_GOROUTINE = 24, // One earlier since Go 1.25.
    // Without a C library, x86-64's thread pointer points into this part of the m.
    M_READ_SIZE = (M_GOROUTINE + 1) * 8,
};

// Places in struct pt_regs.
enum {
    X86_R12 = 3,
    ARM64_X20 = 20,
    ARM64_G = 28
};

_Static_assert(sizeof(((struct go_scratch *)0)->m_words) == M_READ_SIZE &&
                   sizeof(((struct go_scratch *)0)->g_words) > G_SAVED_LINK * sizeof(__u64),
               "room for all that is read");

// Returns 1 to stop. Leaves `m` 0 unless the word at that place is a g of this thread.
static long look_for_g(__u32 index, struct job *job)
{
    struct go_scratch *go = &job->scratch->go;
    go->slot = is_x86(job->task) ? go->first_slot - 8UL * index : go->first_slot + 8UL * index;
    if (!go->thread_pointer)
        go->g = job->scratch->chunk.registers[ARM64_G];
    else if (bpf_probe_read_user(&go->g, sizeof(go->g), (void *)go->slot))
        return 1;
    if (go->g - GO_LOWEST_OBJECT > TOP_MASK || go->g % 8)
        return 0;
    __u64 m = user_word(go->g + 8UL * G_M), *words = go->m_words;
    if (m - GO_LOWEST_OBJECT > TOP_MASK || bpf_probe_read_user(words, M_READ_SIZE, (void *)m) ||
        (words[M_THREAD_ID] != go->thread_id && words[M_THREAD_ID - 1] != go->thread_id))
        return 0;
    bpf_probe_read_user(go->g_words, sizeof(go->g_words), (void *)words[M_G0]);
    go->m = go->g_words[G_M] == m ? m : 0;
    return go->m != 0;
}

// Returns how many words to try from `first_slot` on. A thread whose signal stack is not of Go's
// making is most likely not Go's, and is searched seldom.
static __always_inline __u64 plan_search(struct job *job, struct copier_thread *thread)
{
    struct go_scratch *go = &job->scratch->go;
    go->first_slot = thread->go_slot;
    if (thread->go_slot || !go->thread_pointer)
        return thread->go_slot || !is_x86(job->task);
    __u64 turn = thread->go_searches++;
    bool is_likely = job->task->sas_ss_size == GO_SIGNAL_STACK_SIZE;
    // Every other search tries the nearest window.
    __u64 distance = is_likely * (turn % 2) * (turn / 2 % GO_WINDOWS) * GO_WINDOW * 8;
    go->first_slot = go->thread_pointer + (is_x86(job->task) ? -distance - 8 : distance);
    return (is_likely ? turn % 1024 < 2UL * GO_WINDOWS : turn % 128 == 4) ? GO_WINDOW : 0;
}

// Leaves the thread's m and its system stack's g in the scratch, if it has them.
static __always_inline bool find_go_thread(struct job *job, struct copier_thread *thread)
{
    struct task_struct *task = job->task;
    struct go_scratch *go = &job->scratch->go;
    go->thread_pointer = thread_pointer(task);
    go->tries = plan_search(job, thread);
    if (!*(volatile __u64 *)&go->tries)
        return false;
    go->m = 0;
    go->thread_id = pid_entry(task, BPF_CORE_READ(task, thread_pid, level)).id;
    repeat(go->tries, look_for_g, job, 0);
    // The variable is null while a thread of C's is outside Go.
    if (go->m || (thread->go_slot && go->g)) {
        thread->go_slot = go->m ? go->slot : 0;
        thread->go_searches = 0;
    }
    return go->m;
}

static __always_inline void lower_goroutine_start(struct go_scratch *go, __u64 address)
{
    if (address >= go->g_words[G_STACK_LOW] && address < go->goroutine_start)
        go->goroutine_start = address;
}

static long look_for_saved_stack_pointer(__u32 index, struct job *job)
{
    struct go_scratch *go = &job->scratch->go;
    lower_goroutine_start(go, user_word(go->stacks.system_stack_pointer - 8UL * (index + 1)));
    return 0;
}

static __always_inline bool is_on_stack_of(const __u64 *g, __u64 address)
{
    return address - g[G_STACK_LOW] < g[G_STACK_HIGH] - g[G_STACK_LOW];
}

// Returns where to copy the thread's own stack from, or 0 if it is not needed.
static __always_inline __u64 plan_go_copy(struct job *job, struct copier_thread *thread,
                                          __u64 stack_pointer)
{
    struct go_scratch *go = &job->scratch->go;
    go->goroutine_end = go->system_end = go->stacks.system_stack_pointer = 0;
    if (!job->task->sas_ss_size || !stack_pointer || !find_go_thread(job, thread))
        return stack_pointer;
    const __u64 *m = go->m_words, *g = go->g_words;
    // Without a C library, nothing calls back, and the runtime knows where the system stack ends.
    bool is_pure =
        is_x86(job->task) ? go->thread_pointer - go->m < M_READ_SIZE : !go->thread_pointer;
    go->system_end = is_pure && is_on_stack_of(g, stack_pointer) ? g[G_STACK_HIGH] : 0;
    go->stacks = (struct go_stacks){g[G_SAVED_SP]};

    bool is_older = m[M_THREAD_ID] == go->thread_id;
    bpf_probe_read_user(go->g_words, sizeof(go->g_words),
                        (void *)(is_older ? m[M_GOROUTINE] : m[M_GOROUTINE - 1]));
    if (g[G_M] != go->m)
        return stack_pointer;
    go->goroutine_start = go->goroutine_end = g[G_STACK_HIGH];
    if (is_on_stack_of(g, stack_pointer)) {
        go->goroutine_start = stack_pointer;
        go->stacks.system_stack_pointer *= !is_pure;
        return go->stacks.system_stack_pointer;
    }
    lower_goroutine_start(go, g[G_SAVED_SP]);
    go->stacks.goroutine_stack_pointer = go->goroutine_start;
    go->stacks.goroutine_pc = g[G_SAVED_PC];
    go->stacks.goroutine_link = is_older ? g[G_SAVED_LINK] : g[G_SAVED_LINK - 1];
    // For a call of the vdso, the runtime changes nothing but the stack pointer. It keeps the old
    // one in a register, which the vdso may have saved.
    if (go->g != m[M_G0]) {
        const __u64 *registers = job->scratch->chunk.registers;
        lower_goroutine_start(go, is_x86(job->task) ? registers[X86_R12] : registers[ARM64_X20]);
        repeat(GO_SAVED_WORDS, look_for_saved_stack_pointer, job, 0);
    }
    return stack_pointer;
}

// Call this after copying the thread's own stack.
static __always_inline void copy_goroutine(struct job *job)
{
    struct scratch *scratch = job->scratch;
    struct go_scratch *go = &scratch->go;
    if (go->goroutine_end) {
        // However deep the system stack is, the goroutine's innermost frames have room.
        scratch->room += scratch->room < USUAL_COPY ? USUAL_COPY : 0;
        scratch->passes_holes = true;
        scratch->may_skip_hole = false;
        copy_range(job, go->goroutine_start, go->goroutine_end);
    }
    if (!go->stacks.system_stack_pointer || !scratch->room)
        return;
    if (scratch->chunk.size && !send_chunk(job)) {
        scratch->room = 0;
        return;
    }
    scratch->chunk.start = GO_STACKS_ADDRESS;
    scratch->chunk.size = sizeof(go->stacks);
    *(struct go_stacks *)scratch->bytes = go->stacks;
}
