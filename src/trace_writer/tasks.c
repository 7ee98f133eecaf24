#include "trace_writer/tasks.h"

#include "base/numbers.h"

void tasks_deinit(struct tasks *tasks)
{
    vector_for_each (process, &tasks->processes)
        vector_deinit(&(*process)->address_space);
    id_map_deinit(&tasks->process_by_pid);
    id_map_deinit(&tasks->thread_by_tid);
    id_map_deinit(&tasks->claimed_threads);
    vector_deinit(&tasks->processes);
    vector_deinit(&tasks->threads);
    vector_deinit(&tasks->spare_processes);
    vector_deinit(&tasks->spare_threads);
    string_pool_deinit(&tasks->names);
    arena_deinit(&tasks->arena);
}

struct process *tasks_process_of(const struct tasks *tasks, uint32_t pid)
{
    uint32_t id = id_map_get(&tasks->process_by_pid, 0, pid);
    return id ? tasks->processes.items[id - 1] : NULL;
}

struct thread *tasks_thread_of(const struct tasks *tasks, uint32_t tid)
{
    uint32_t id = id_map_get(&tasks->thread_by_tid, 0, tid);
    return id ? tasks->threads.items[id - 1] : NULL;
}

void tasks_note_mappings(struct tasks *tasks, struct process *process)
{
    process->mappings_version = ++tasks->mappings_versions;
}

// The next two functions return a process or thread in which only the id is meaningful.

static struct process *allocate_process(struct tasks *tasks)
{
    if (tasks->spare_processes.count)
        return tasks->spare_processes.items[--tasks->spare_processes.count];
    struct process *process = arena_allocate(&tasks->arena, sizeof(*process));
    vector_push(&tasks->processes, process);
    process->row.id = tasks->processes.count;
    return process;
}

static struct thread *allocate_thread(struct tasks *tasks)
{
    tasks->unswept_threads++;
    if (tasks->spare_threads.count)
        return tasks->spare_threads.items[--tasks->spare_threads.count];
    struct thread *thread = arena_allocate(&tasks->arena, sizeof(*thread));
    vector_push(&tasks->threads, thread);
    thread->row.id = tasks->threads.count;
    return thread;
}

// `row` needs only what the moment does not give.
static struct process *add_process(struct tasks *tasks, struct task_moment task,
                                   struct trace_process row)
{
    struct process *process = allocate_process(tasks);
    row.id = process->row.id;
    row.pid = task.pid;
    row.start_ns = task.time_ns;
    row.cgroup = row.cgroup ?: "";
    *process = (struct process){row};
    *id_map_slot(&tasks->process_by_pid, 0, task.pid) = (uint32_t)process->row.id;
    tasks_note_mappings(tasks, process);
    trace_write(tasks->writer, TRACE_PROCESSES, &process->row);
    return process;
}

static struct thread *define_thread(struct tasks *tasks, struct task_moment task,
                                    struct process *process, const char *name, uint32_t parent_tid)
{
    struct thread *thread = allocate_thread(tasks);
    *thread = (struct thread){
        {thread->row.id, process->row.id, task.tid, task.time_ns, 0, name, parent_tid}, process};
    trace_write(tasks->writer, TRACE_THREADS, &thread->row);
    return thread;
}

static struct thread *add_thread(struct tasks *tasks, struct task_moment task,
                                 struct process *process, const char *name, uint32_t parent_tid)
{
    struct thread *thread = define_thread(tasks, task, process, name, parent_tid);
    thread->earlier = tasks_thread_of(tasks, task.tid);
    process->live_threads++;
    *id_map_slot(&tasks->thread_by_tid, 0, task.tid) = (uint32_t)thread->row.id;
    return thread;
}

static struct thread *mention(struct thread *thread, uint64_t time_ns)
{
    thread->last_ns = maximum(thread->last_ns, time_ns);
    return thread;
}

struct thread *tasks_find_thread(struct tasks *tasks, struct task_moment task)
{
    struct thread *thread = tasks_thread_of(tasks, task.tid);
    if (thread && thread->process->row.pid == task.pid)
        return mention(thread, task.time_ns);
    // The kernel gives pid 0 to an idle CPU, and -1 to a thread in the last steps of its exit.
    const char *name = task.pid == 0 ? "swapper" : task.pid == UINT32_MAX ? "[exiting]" : "";
    struct process *process =
        tasks_process_of(tasks, task.pid)
            ?: add_process(tasks, task,
                           (struct trace_process){.name = name, .cgroup = task.pid ? "" : "/"});
    return add_thread(tasks, task, process, process->row.name, 0);
}

struct thread *tasks_recall_thread(struct tasks *tasks, struct task_moment task)
{
    struct thread *found = NULL;
    for (struct thread *thread = tasks_thread_of(tasks, task.tid);
         thread && (!found || found->row.start_ns > task.time_ns); thread = thread->earlier)
        if (thread->process->row.pid == task.pid)
            found = thread;
    if (found)
        return mention(found, task.time_ns);
    uint32_t *id = id_map_slot(&tasks->claimed_threads, task.pid, task.tid);
    if (!*id) {
        struct process *process =
            tasks_process_of(tasks, task.pid)
                ?: add_process(tasks, task, (struct trace_process){.name = ""});
        *id = (uint32_t)define_thread(tasks, task, process, process->row.name, 0)->row.id;
    }
    return mention(tasks->threads.items[*id - 1], task.time_ns);
}

static void end_process(struct tasks *tasks, struct process *process)
{
    vector_deinit(&process->address_space);
    tasks_note_mappings(tasks, process);
    if (tasks->process_ended)
        tasks->process_ended(tasks->context, process);
}

static void end_thread(struct tasks *tasks, struct thread *thread, uint64_t time_ns)
{
    if (!thread || thread->row.end_ns)
        return;
    thread->row.end_ns = time_ns ?: 1;
    trace_write(tasks->writer, TRACE_THREADS, &thread->row);
    if (--thread->process->live_threads == 0)
        end_process(tasks, thread->process);
}

void tasks_start(struct tasks *tasks, struct task_moment task, uint32_t parent_pid,
                 uint32_t parent_tid, bool inherits)
{
    // A snapshot tells of threads that we know, and the rings of one that started during it.
    const struct thread *same = tasks_thread_of(tasks, task.tid);
    if (same && !same->row.end_ns && same->process->row.pid == task.pid &&
        (!inherits || !same->row.start_ns))
        return;

    const struct thread *parent = inherits ? tasks_thread_of(tasks, parent_tid) : NULL;
    const char *name = parent ? parent->row.name : "";
    struct process *process = tasks_process_of(tasks, task.pid);
    if (!process || task.tid == task.pid) {
        struct trace_process row = {.parent_pid = parent_pid, .name = name};
        if (parent) {
            row.cgroup = parent->process->row.cgroup;
            row.command = parent->process->row.command;
        }
        process = add_process(tasks, task, row);
        process->seen_starting = inherits;
        if (parent)
            range_map_assign(&process->address_space, &parent->process->address_space);
    }
    add_thread(tasks, task, process, name, inherits ? parent_tid : 0);
}

// After an exec another program runs, so the program gets a new process and a new thread.
void tasks_exec(struct tasks *tasks, struct task_moment task, const char *name, const char *cgroup)
{
    name = string_pool_intern(&tasks->names, name);
    struct process *old = tasks_process_of(tasks, task.pid);
    end_thread(tasks, tasks_thread_of(tasks, task.tid), task.time_ns);
    if (old)
        end_process(tasks, old);
    struct trace_process row = {.parent_pid = old ? old->row.parent_pid : 0, .name = name};
    row.cgroup = *cgroup || !old ? string_pool_intern(&tasks->names, cgroup) : old->row.cgroup;
    struct process *process = add_process(tasks, task, row);
    process->seen_starting = !old || old->seen_starting;
    process->loading = true;
    add_thread(tasks, task, process, name, 0);
}

void tasks_rename(struct tasks *tasks, struct task_moment task, const char *name,
                  const char *cgroup)
{
    struct thread *thread = tasks_find_thread(tasks, task);
    thread->row.name = string_pool_intern(&tasks->names, name);
    trace_write(tasks->writer, TRACE_THREADS, &thread->row);
    if (task.tid != task.pid)
        return;
    thread->process->row.name = thread->row.name;
    if (*cgroup)
        thread->process->row.cgroup = string_pool_intern(&tasks->names, cgroup);
    trace_write(tasks->writer, TRACE_PROCESSES, &thread->process->row);
}

void tasks_describe(struct tasks *tasks, uint32_t pid, const char *command,
                    enum command_ending ending, uint64_t code)
{
    struct process *process = tasks_process_of(tasks, pid);
    if (!process)
        return;
    if (*command)
        process->row.command = string_pool_intern(&tasks->names, command);
    if (ending) {
        process->row.ending = ending;
        process->row.code = code;
    }
    trace_write(tasks->writer, TRACE_PROCESSES, &process->row);
}

void tasks_exit(struct tasks *tasks, struct task_moment task)
{
    end_thread(tasks, tasks_thread_of(tasks, task.tid), task.time_ns);
}

struct process *tasks_create_process(struct tasks *tasks, struct task_moment task,
                                     struct trace_process row)
{
    row.name = string_pool_intern(&tasks->names, row.name);
    row.command = string_pool_intern(&tasks->names, row.command ?: "");
    struct process *process = add_process(tasks, task, row);
    task.tid = 0;
    process->first_thread = define_thread(tasks, task, process, row.name, 0);
    process->live_threads = 2; // The process counts as one.
    return process;
}

struct thread *tasks_create_thread(struct tasks *tasks, struct process *process,
                                   struct task_moment task, const char *name, uint32_t parent_tid)
{
    name = *name ? string_pool_intern(&tasks->names, name) : process->row.name;
    struct thread *thread = process->first_thread;
    if (thread->row.tid || thread->row.end_ns || !task.pid)
        return add_thread(tasks, task, process, name, parent_tid);
    thread->row.tid = task.tid;
    thread->row.name = name;
    thread->row.parent_tid = parent_tid;
    thread->earlier = tasks_thread_of(tasks, task.tid);
    *id_map_slot(&tasks->thread_by_tid, 0, task.tid) = (uint32_t)thread->row.id;
    trace_write(tasks->writer, TRACE_THREADS, &thread->row);
    return thread;
}

void tasks_end_process(struct tasks *tasks, struct process *process, uint64_t time_ns)
{
    end_thread(tasks, process->first_thread, time_ns);
    end_process(tasks, process);
}

// Returns the last moment of a thread that is over, or UINT64_MAX. A thread that does not own its
// tid was only claimed by a program, or its exit was lost.
static uint64_t over_at_ns(const struct tasks *tasks, const struct thread *thread)
{
    if (!thread->row.end_ns && tasks_thread_of(tasks, (uint32_t)thread->row.tid) == thread)
        return UINT64_MAX;
    return maximum(thread->row.end_ns ?: thread->row.start_ns, thread->last_ns);
}

static void forget_threads(struct tasks *tasks, uint64_t before_ns)
{
    vector_for_each (item, &tasks->threads) {
        struct thread *thread = *item;
        if (thread->is_spare || over_at_ns(tasks, thread) >= before_ns)
            continue;
        uint32_t pid = (uint32_t)thread->process->row.pid;
        if (id_map_get(&tasks->claimed_threads, pid, thread->row.tid) == thread->row.id)
            id_map_remove(&tasks->claimed_threads, pid, thread->row.tid);
        thread->is_spare = true;
        vector_push(&tasks->spare_threads, thread);
    }
    struct id_map by_tid = {0};
    vector_for_each (item, &tasks->threads) {
        struct thread *thread = *item;
        if (thread->is_spare)
            continue;
        while (thread->earlier && thread->earlier->is_spare)
            thread->earlier = thread->earlier->earlier;
        if (tasks_thread_of(tasks, (uint32_t)thread->row.tid) == thread)
            *id_map_slot(&by_tid, 0, thread->row.tid) = (uint32_t)thread->row.id;
    }
    id_map_deinit(&tasks->thread_by_tid);
    tasks->thread_by_tid = by_tid;
}

// A spare thread's row stands in the trace until its id is taken, and needs its process as long.
static void forget_processes(struct tasks *tasks)
{
    AUTO_VECTOR VECTOR(bool) has_thread = {0};
    vector_slot(&has_thread, tasks->processes.count);
    vector_for_each (thread, &tasks->threads)
        has_thread.items[(*thread)->row.process] = true;
    struct id_map by_pid = {0};
    vector_for_each (item, &tasks->processes) {
        struct process *process = *item;
        if (has_thread.items[process->row.id]) {
            if (tasks_process_of(tasks, (uint32_t)process->row.pid) == process)
                *id_map_slot(&by_pid, 0, process->row.pid) = (uint32_t)process->row.id;
        } else if (!process->is_spare) {
            end_process(tasks, process);
            process->is_spare = true;
            vector_push(&tasks->spare_processes, process);
        }
    }
    id_map_deinit(&tasks->process_by_pid);
    tasks->process_by_pid = by_pid;
}

static void keep_names(void *context)
{
    struct tasks *tasks = context;
    vector_for_each (process, &tasks->processes) {
        string_pool_keep(&tasks->names, &(*process)->row.name);
        string_pool_keep(&tasks->names, &(*process)->row.cgroup);
        string_pool_keep(&tasks->names, &(*process)->row.command);
    }
    vector_for_each (thread, &tasks->threads)
        string_pool_keep(&tasks->names, &(*thread)->row.name);
}

static bool is_sweep_due(const struct tasks *tasks)
{
    return tasks->unswept_threads > tasks->threads.count / 8;
}

static int by_time(const void *a, const void *b)
{
    return three_way(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t tasks_start_of_latest(const struct tasks *tasks, size_t count)
{
    if (!is_sweep_due(tasks) || tasks->threads.count <= count)
        return 0;
    AUTO_VECTOR VECTOR(uint64_t) times = {0};
    vector_for_each (thread, &tasks->threads)
        if (!(*thread)->is_spare && over_at_ns(tasks, *thread) != UINT64_MAX)
            vector_push(&times, over_at_ns(tasks, *thread));
    vector_sort(&times, by_time);
    return times.count > count ? times.items[times.count - count] : 0;
}

void tasks_forget(struct tasks *tasks, uint64_t before_ns)
{
    string_pool_sweep(&tasks->names, keep_names, tasks);
    if (!is_sweep_due(tasks))
        return;
    tasks->unswept_threads = 0;
    forget_threads(tasks, before_ns);
    forget_processes(tasks);
}

bool thread_has_user_stack(const struct thread *thread, uint64_t pc, size_t copied_size)
{
    const struct process *process = thread->process;
    return pc && !thread->row.end_ns &&
           (!process->loading || (copied_size && range_map_find(&process->address_space, pc)));
}
