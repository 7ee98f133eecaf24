// The threads that are being recorded, as of the record being read.
//
// An event on a whole CPU sees every thread, and asks here which are the target's. Collectors can
// also be told of each change, after the resolver.
#pragma once

#include "base/id_map.h"
#include "capture/message.h"

#define THREAD_NAME_SIZE 16

struct known_thread {
    uint32_t pid, tid;
    uint32_t parent_tid; // The thread that was seen to start it, or 0.
    bool alive;
    unsigned live_threads; // The process's count, if this is its first thread.
    bool has_left;         // No longer the target's, though not seen to exit.
    uint64_t started_ns;   // When it was first known.
    uint64_t ended_ns;     // 0 unless it was seen to end.
    uint64_t exiting_ns;   // When the kernel was last seen to work on its exit, or 0.
    char name[THREAD_NAME_SIZE];
};

enum task_change_kind {
    TASK_STARTED,
    TASK_RENAMED,
    TASK_EXECUTED,
    TASK_EXITED,
    TASK_MAPPED,
};

struct task_change {
    enum task_change_kind kind;
    struct message origin; // The thread that changed.
    bool existing;         // The change happened before the recording began.
    uint32_t parent_pid, parent_tid;
    const char *name; // If it is NULL, the task table fills it in.
    const struct executable_mapping *mapping;
    const struct mapped_file *file; // The mapping's file, or NULL.
    bool of_process; // The task table sets it: the process starts or ends with this thread.
};

struct task_observer {
    void (*notify)(void *context, const struct task_change *change);
    void *context;
};

struct task_table {
    VECTOR(struct known_thread) threads;
    struct id_map by_tid;
    size_t swept_count; // The number of threads after ended ones were last dropped.
    VECTOR(struct task_observer) observers;
    // NULL unless processes can join the target without being started by it. It is given a record
    // of a process that the task table lacks, adds the process, and says whether to keep the
    // record.
    bool (*admit)(void *context, struct message origin);
    void *admit_context;
    // Records may have been lost since the table was last checked against /proc.
    bool may_lack_records;
    bool may_miss_exits; // Some threads may have started too early to inherit our events.
    // We are in a pid namespace, so tracepoints' fields have other ids than ours.
    bool in_namespace;
    struct id_map by_kernel_tid;
};

void task_table_init(struct task_table *tasks);
void task_table_deinit(struct task_table *tasks);
void task_table_apply(struct task_table *tasks, struct task_change change);
// Removes a known thread whose id is no longer the target's. No observer is told.
void task_table_remove_thread(struct task_table *tasks, uint32_t tid, uint64_t now_ns);

// Whether the thread that was running at `origin` is the target's. That includes the time that the
// kernel takes to tear it down, after the record of its exit.
bool task_table_has_running(struct task_table *tasks, struct message origin, bool in_user);

// NULL if the task table does not know the thread, or it ended long ago. Valid until the next
// change.
static inline const struct known_thread *task_table_recall(const struct task_table *tasks,
                                                           uint32_t tid)
{
    uint32_t number = id_map_get(&tasks->by_tid, 0, tid);
    return number ? &tasks->threads.items[number - 1] : NULL;
}

// Like task_table_recall, but also NULL if the thread is not alive.
static inline const struct known_thread *task_table_find(const struct task_table *tasks,
                                                         uint32_t tid)
{
    const struct known_thread *thread = task_table_recall(tasks, tid);
    return thread && thread->alive ? thread : NULL;
}

static inline bool task_table_has_left(const struct task_table *tasks, uint32_t pid)
{
    const struct known_thread *first = task_table_recall(tasks, pid);
    return first && first->has_left;
}

static inline void task_table_learn_kernel_tid(struct task_table *tasks, uint32_t kernel_tid,
                                               uint32_t tid)
{
    if (tasks->in_namespace && tid)
        *id_map_slot(&tasks->by_kernel_tid, 0, kernel_tid) = tid;
}

// Our number for a thread that a tracepoint's field names, or 0.
static inline uint32_t task_table_own_tid(const struct task_table *tasks, uint32_t kernel_tid)
{
    return tasks->in_namespace ? id_map_get(&tasks->by_kernel_tid, 0, kernel_tid) : kernel_tid;
}
