#include "capture/roster.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/numbers.h"

// The inode of the first pid namespace, on every kernel.
#define FIRST_NAMESPACE_INODE 0xeffffffc
// A thread's last events can be read well after its exit.
#define RECALL_NS (10 * NS_PER_SECOND)
// Too short for its id to have come round to another process.
#define MAX_EXIT_PAUSE_NS (100 * NS_PER_MS)
#define MIN_SWEPT_COUNT 256

void roster_init(struct roster *roster)
{
    struct stat status;
    *roster = (struct roster){.in_namespace = stat("/proc/self/ns/pid", &status) == 0 &&
                                              status.st_ino != FIRST_NAMESPACE_INODE};
}

void roster_deinit(struct roster *roster)
{
    id_map_deinit(&roster->by_kernel_tid);
    vector_deinit(&roster->threads);
    id_map_deinit(&roster->by_tid);
    vector_deinit(&roster->observers);
}

static size_t index_of(struct roster *roster, uint32_t tid)
{
    size_t index = id_map_number(&roster->by_tid, 0, tid) - 1;
    vector_slot(&roster->threads, index)->tid = tid;
    return index;
}

static void drop_ended(struct roster *roster, uint64_t now_ns)
{
    id_map_deinit(&roster->by_tid);
    roster->by_tid = (struct id_map){0};
    size_t kept = 0;
    vector_for_each (thread, &roster->threads) {
        if (!thread->ended_ns || thread->live_threads || thread->ended_ns + RECALL_NS > now_ns) {
            roster->threads.items[kept++] = *thread;
            id_map_number(&roster->by_tid, 0, thread->tid);
        }
    }
    roster->swept_count = roster->threads.count = kept;
}

static void notify(const struct roster *roster, const struct task_change *change)
{
    vector_for_each (observer, &roster->observers)
        observer->notify(observer->context, change);
}

void roster_apply(struct roster *roster, struct task_change change)
{
    if (!change.origin.tid)
        return;
    if (roster->threads.count >= 2 * roster->swept_count + MIN_SWEPT_COUNT)
        drop_ended(roster, change.origin.time_ns);
    size_t index = index_of(roster, change.origin.tid);
    size_t first_index = index_of(roster, change.origin.pid);
    struct roster_thread *thread = &roster->threads.items[index];
    struct roster_thread *first = &roster->threads.items[first_index];
    // A snapshot tells of threads that we know, and the rings of one that started during it.
    if ((change.kind == TASK_STARTED && thread->alive && thread->pid == change.origin.pid) ||
        (change.kind == TASK_EXITED && !thread->alive))
        return;

    if (change.kind == TASK_STARTED && !change.name) {
        const struct roster_thread *parent = roster_find(roster, change.parent_tid);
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
    notify(roster, &change);
}

void roster_remove_thread(struct roster *roster, uint32_t tid, uint64_t now_ns)
{
    struct roster_thread *thread = (struct roster_thread *)roster_recall(roster, tid);
    struct roster_thread *first = (struct roster_thread *)roster_recall(roster, thread->pid);
    if (thread->alive && first && first->live_threads)
        first->live_threads--;
    thread->alive = false;
    thread->has_left = true;
    thread->ended_ns = now_ns;
    thread->exiting_ns = 0;
}

bool roster_has_running(struct roster *roster, struct message origin, bool in_user)
{
    // By its process, since the record of a thread's start can be lost.
    const struct roster_thread *first = roster_recall(roster, origin.pid);
    if (!first || first->pid != origin.pid)
        return false;
    if (first->live_threads)
        return true;
    struct roster_thread *thread = (struct roster_thread *)roster_recall(roster, origin.tid);
    if (!thread || thread->pid != origin.pid)
        return false;
    // Perf also reports an exit when it lets go of a set-user-ID program, which then runs on.
    bool exiting =
        !in_user && thread->exiting_ns && origin.time_ns < thread->exiting_ns + MAX_EXIT_PAUSE_NS;
    thread->exiting_ns = exiting ? origin.time_ns : 0;
    return exiting;
}
