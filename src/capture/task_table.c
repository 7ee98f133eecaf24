#include "capture/task_table.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/numbers.h"

// The inode of the initial pid namespace, on every kernel.
#define FIRST_NAMESPACE_INODE 0xeffffffc
// A thread's last events can be read well after its exit.
#define RECALL_NS (10 * NS_PER_SECOND)
// Too short a time for a thread's id to be reused by another process.
#define MAX_EXIT_PAUSE_NS (100 * NS_PER_MS)
#define MIN_SWEPT_COUNT 256

void task_table_init(struct task_table *tasks)
{
    struct stat status;
    *tasks = (struct task_table){.in_namespace = stat("/proc/self/ns/pid", &status) == 0 &&
                                                 status.st_ino != FIRST_NAMESPACE_INODE};
}

void task_table_deinit(struct task_table *tasks)
{
    id_map_deinit(&tasks->by_kernel_tid);
    vector_deinit(&tasks->threads);
    id_map_deinit(&tasks->by_tid);
    vector_deinit(&tasks->observers);
}

static size_t index_of(struct task_table *tasks, uint32_t tid)
{
    size_t index = id_map_number(&tasks->by_tid, 0, tid) - 1;
    vector_slot(&tasks->threads, index)->tid = tid;
    return index;
}

static void drop_ended(struct task_table *tasks, uint64_t now_ns)
{
    id_map_deinit(&tasks->by_tid);
    tasks->by_tid = (struct id_map){0};
    size_t kept = 0;
    vector_for_each (thread, &tasks->threads) {
        if (!thread->ended_ns || thread->live_threads || thread->ended_ns + RECALL_NS > now_ns) {
            tasks->threads.items[kept++] = *thread;
            id_map_number(&tasks->by_tid, 0, thread->tid);
        }
    }
    tasks->swept_count = tasks->threads.count = kept;
}

static void notify(const struct task_table *tasks, const struct task_change *change)
{
    vector_for_each (observer, &tasks->observers)
        observer->notify(observer->context, change);
}

void task_table_apply(struct task_table *tasks, struct task_change change)
{
    if (!change.origin.tid)
        return;
    if (tasks->threads.count >= 2 * tasks->swept_count + MIN_SWEPT_COUNT)
        drop_ended(tasks, change.origin.time_ns);
    size_t index = index_of(tasks, change.origin.tid);
    size_t first_index = index_of(tasks, change.origin.pid);
    struct known_thread *thread = &tasks->threads.items[index];
    struct known_thread *first = &tasks->threads.items[first_index];
    // Ignores duplicates: a snapshot reports threads that we know, and the rings report one that
    // started during it.
    if ((change.kind == TASK_STARTED && thread->alive && thread->pid == change.origin.pid) ||
        (change.kind == TASK_EXITED && !thread->alive))
        return;

    if (change.kind == TASK_STARTED && !change.name) {
        const struct known_thread *parent = task_table_find(tasks, change.parent_tid);
        change.name = parent ? parent->name : "";
    }
    if (change.name && change.name != thread->name)
        snprintf(thread->name, sizeof(thread->name), "%s", change.name);
    change.name = thread->name;

    if (change.kind == TASK_STARTED || change.kind == TASK_EXECUTED) {
        // The first thread of a process that was found running may have exited.
        thread->pid = first->pid = change.origin.pid;
        thread->started_ns = thread->alive && change.kind == TASK_EXECUTED ? thread->started_ns
                                                                           : change.origin.time_ns;
        thread->alive = true;
        thread->has_left = false;
        thread->ended_ns = thread->exiting_ns = 0;
        thread->parent_tid = change.kind == TASK_STARTED ? change.parent_tid : thread->parent_tid;
        change.of_process = change.kind == TASK_STARTED ? thread == first : !first->live_threads;
        first->live_threads = thread == first ? 1 : first->live_threads + 1;
    } else if (change.kind == TASK_EXITED) {
        thread->alive = false;
        thread->ended_ns = thread->exiting_ns = change.origin.time_ns;
        change.of_process = first->live_threads && --first->live_threads == 0;
    }
    notify(tasks, &change);
}

void task_table_remove_thread(struct task_table *tasks, uint32_t tid, uint64_t now_ns)
{
    struct known_thread *thread = (struct known_thread *)task_table_recall(tasks, tid);
    struct known_thread *first = (struct known_thread *)task_table_recall(tasks, thread->pid);
    if (thread->alive && first && first->live_threads)
        first->live_threads--;
    thread->alive = false;
    thread->has_left = true;
    thread->ended_ns = now_ns;
    thread->exiting_ns = 0;
}

bool task_table_has_running(struct task_table *tasks, struct message origin, bool in_user)
{
    // Looks the thread up by its process, since the record of a thread's start can be lost.
    const struct known_thread *first = task_table_recall(tasks, origin.pid);
    if (!first || first->pid != origin.pid)
        return false;
    if (first->live_threads)
        return true;
    struct known_thread *thread = (struct known_thread *)task_table_recall(tasks, origin.tid);
    if (!thread || thread->pid != origin.pid)
        return false;
    // Perf also reports an exit when it lets go of a set-user-ID program, which then runs on.
    bool exiting =
        !in_user && thread->exiting_ns && origin.time_ns < thread->exiting_ns + MAX_EXIT_PAUSE_NS;
    thread->exiting_ns = exiting ? origin.time_ns : 0;
    return exiting;
}
