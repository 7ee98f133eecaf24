#include "rotation/task_copier.h"

#include "base/numbers.h"

void task_copier_deinit(struct task_copier *tasks)
{
    vector_deinit(&tasks->source_processes);
    vector_deinit(&tasks->source_threads);
    vector_deinit(&tasks->processes);
    vector_deinit(&tasks->threads);
    vector_deinit(&tasks->unended);
    string_pool_deinit(&tasks->texts);
}

void task_copier_close_source(struct task_copier *tasks)
{
    tasks->source_processes.count = tasks->source_threads.count = 0;
}

// Gives the next id to an empty row, and returns it.
#define add_copy(rows) ((uint32_t)(vector_slot(rows, (rows)->count ?: 1), (rows)->count - 1))

// A copy keeps the start that it was given first.
static void write_process(struct task_copier *tasks, const struct source_process *process)
{
    struct trace_process *copy = &tasks->processes.items[process->copy];
    uint64_t start_ns = copy->start_ns;
    *copy = process->row;
    copy->id = process->copy;
    copy->start_ns = start_ns;
    trace_write(tasks->writer, TRACE_PROCESSES, copy);
}

static void write_thread(struct task_copier *tasks, const struct source_thread *thread)
{
    struct trace_thread *copy = &tasks->threads.items[thread->copy];
    *copy = (struct trace_thread){
        thread->copy,     copy->process,         thread->row.tid, copy->start_ns, 0,
        thread->row.name, thread->row.parent_tid};
    // An `end_ns` of 0 would mean that the thread never ended.
    if (thread->row.end_ns)
        copy->end_ns = shift_time(thread->row.end_ns, tasks->offset_ns) ?: 1;
    trace_write(tasks->writer, TRACE_THREADS, copy);
}

bool task_copier_has_copy(const struct task_copier *tasks, uint32_t table,
                          const union trace_row *row)
{
    if (table == TRACE_PROCESSES && row->process.id < tasks->source_processes.count) {
        const struct source_process *known = &tasks->source_processes.items[row->process.id];
        return known->copy && known->row.pid == row->process.pid &&
               known->row.start_ns == row->process.start_ns;
    }
    if (table == TRACE_THREADS && row->thread.id < tasks->source_threads.count) {
        const struct source_thread *known = &tasks->source_threads.items[row->thread.id];
        return known->copy && known->row.tid == row->thread.tid &&
               known->row.start_ns == row->thread.start_ns;
    }
    return false;
}

void task_copier_add_process(struct task_copier *tasks, struct trace_process row)
{
    struct source_process *process = vector_slot(&tasks->source_processes, row.id);
    if (!task_copier_has_copy(tasks, TRACE_PROCESSES, &(union trace_row){.process = row}))
        process->copy = 0;
    row.name = string_pool_intern(&tasks->texts, row.name);
    row.cgroup = string_pool_intern(&tasks->texts, row.cgroup);
    row.command = string_pool_intern(&tasks->texts, row.command);
    process->row = row;
    if (process->copy)
        write_process(tasks, process);
}

void task_copier_add_thread(struct task_copier *tasks, struct trace_thread row)
{
    struct source_thread *thread = vector_slot(&tasks->source_threads, row.id);
    if (!task_copier_has_copy(tasks, TRACE_THREADS, &(union trace_row){.thread = row}))
        thread->copy = 0;
    row.name = string_pool_intern(&tasks->texts, row.name);
    thread->row = row;
    if (thread->copy)
        write_thread(tasks, thread);
}

// Returns NULL if the process's definition was lost.
static struct source_process *process_of(const struct task_copier *tasks,
                                         const struct source_thread *thread)
{
    uint64_t id = thread->row.process;
    return id < tasks->source_processes.count && tasks->source_processes.items[id].row.id
               ? &tasks->source_processes.items[id]
               : NULL;
}

// A task that the first source found alive has no known start.
static uint64_t start_of_copy(const struct task_copier *tasks, uint64_t start_ns)
{
    return start_ns || tasks->has_earlier_source ? shift_time(start_ns, tasks->offset_ns) : 0;
}

static uint32_t copy_process(struct task_copier *tasks, struct source_process *process)
{
    if (!process)
        return add_copy(&tasks->processes);
    if (!process->copy) {
        process->copy = add_copy(&tasks->processes);
        vector_last(&tasks->processes)->start_ns = start_of_copy(tasks, process->row.start_ns);
        write_process(tasks, process);
    }
    return process->copy;
}

uint32_t task_copier_copy_thread(struct task_copier *tasks, uint64_t id)
{
    if (!id)
        return 0;
    if (id >= tasks->source_threads.count || !tasks->source_threads.items[id].row.id)
        return tasks->undefined_thread = tasks->undefined_thread ?: add_copy(&tasks->threads);
    struct source_thread *thread = &tasks->source_threads.items[id];
    if (!thread->copy) {
        uint32_t process = copy_process(tasks, process_of(tasks, thread));
        thread->copy = add_copy(&tasks->threads);
        *vector_last(&tasks->threads) = (struct trace_thread){
            .process = process, .start_ns = start_of_copy(tasks, thread->row.start_ns)};
        write_thread(tasks, thread);
    }
    return thread->copy;
}

// `unended` maps pid and tid to copies. The copy that `thread` continues is removed from it.
static void continue_thread(struct task_copier *tasks, struct source_thread *thread,
                            enum task_succession succession, struct id_map *unended)
{
    struct source_process *process = process_of(tasks, thread);
    if (!thread->row.id || thread->row.start_ns || !process)
        return;
    uint32_t pid = (uint32_t)process->row.pid, copy = id_map_get(unended, pid, thread->row.tid);
    if (!copy)
        return;
    uint32_t copied_process = (uint32_t)tasks->threads.items[copy].process;
    if (succession == TASKS_AFTER_GAP &&
        tasks->processes.items[copied_process].name != process->row.name)
        return;
    id_map_remove(unended, pid, thread->row.tid);
    if (!process->copy) {
        process->copy = copied_process;
        write_process(tasks, process);
    }
    thread->copy = copy;
    if (thread->row.end_ns || thread->row.name != tasks->threads.items[copy].name)
        write_thread(tasks, thread);
}

static void continue_threads(struct task_copier *tasks, enum task_succession succession)
{
    CLEANUP(id_map_deinit) struct id_map unended = {0};
    vector_for_each (id, &tasks->unended) {
        const struct trace_thread *copy = &tasks->threads.items[*id];
        *id_map_slot(&unended, (uint32_t)tasks->processes.items[copy->process].pid, copy->tid) =
            *id;
    }
    vector_for_each (thread, &tasks->source_threads)
        continue_thread(tasks, thread, succession, &unended);
}

static void end_other_threads(struct task_copier *tasks, uint64_t end_ns)
{
    CLEANUP(id_map_deinit) struct id_map continued = {0};
    vector_for_each (thread, &tasks->source_threads)
        if (thread->copy)
            id_map_number(&continued, 0, thread->copy);
    vector_for_each (id, &tasks->unended) {
        if (id_map_get(&continued, 0, *id))
            continue;
        tasks->threads.items[*id].end_ns = end_ns ?: 1;
        trace_write(tasks->writer, TRACE_THREADS, &tasks->threads.items[*id]);
    }
}

void task_copier_follow(struct task_copier *tasks, enum task_succession succession,
                        uint64_t last_end_ns)
{
    if (succession != TASKS_UNRELATED)
        continue_threads(tasks, succession);
    end_other_threads(tasks, last_end_ns);
    tasks->unended.count = 0;
    tasks->has_earlier_source = succession != TASKS_FIRST;
    vector_for_each (thread, &tasks->source_threads) {
        uint32_t copy = task_copier_copy_thread(tasks, thread->row.id);
        if (copy && !thread->row.end_ns)
            vector_push(&tasks->unended, copy);
    }
}
