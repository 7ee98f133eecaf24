// Follows processes and threads through fork, exec and exit, and writes them to the trace. It also
// keeps what each process has mapped, as of the latest event.
#pragma once

#include "base/range_map.h"
#include "base/string_pool.h"
#include "trace_writer/writer.h"

struct process {
    struct trace_process row;
    struct range_map address_space; // The caller fills it; a forked child starts with a copy.
    uint64_t mappings_version;      // Unique to this state of `address_space`, in any process.
    void *generated_code;           // The caller's.
    struct thread *first_thread;    // Set only by `tasks_create_process`.
    unsigned live_threads;
    bool is_spare; // The process has been forgotten, and its id is free.
    bool seen_starting;
    bool loading; // The process has begun an exec, but has not been seen in the new program yet.
};

struct thread {
    struct trace_thread row;
    struct process *process;
    struct thread *earlier; // The previous thread with this tid.
    uint64_t last_ns;       // The latest moment that it was asked for.
    bool is_spare;
};

// A thread, at a moment.
struct task_moment {
    uint64_t time_ns;
    uint32_t pid, tid;
};

// To initialise, zero the struct and set `writer`.
struct tasks {
    struct trace_writer *writer;
    void (*process_ended)(void *context, struct process *process); // May be NULL.
    void *context;

    struct id_map process_by_pid, thread_by_tid;
    struct id_map claimed_threads; // By pid and tid.
    VECTOR(struct process *) processes;
    VECTOR(struct thread *) threads;
    VECTOR(struct process *) spare_processes;
    VECTOR(struct thread *) spare_threads;
    size_t unswept_threads; // Threads started since `tasks_forget` last swept.
    uint64_t mappings_versions;
    struct string_pool names;
    struct arena arena;
};

void tasks_deinit(struct tasks *tasks);

// Returns the latest process with that pid, or NULL.
struct process *tasks_process_of(const struct tasks *tasks, uint32_t pid);
struct thread *tasks_thread_of(const struct tasks *tasks, uint32_t tid);
// Call this after changing the process's address space.
void tasks_note_mappings(struct tasks *tasks, struct process *process);

// Creates the thread if its start was not seen.
struct thread *tasks_find_thread(struct tasks *tasks, struct task_moment task);

// Like `tasks_find_thread`, for a moment that may be long past and a tid that may be false. The
// result is always a thread of the process `task.pid`.
struct thread *tasks_recall_thread(struct tasks *tasks, struct task_moment task);

// `inherits` says that the task was forked just now, and not merely found running.
void tasks_start(struct tasks *tasks, struct task_moment task, uint32_t parent_pid,
                 uint32_t parent_tid, bool inherits);
// For these two, an empty `cgroup` leaves it as it is.
void tasks_rename(struct tasks *tasks, struct task_moment task, const char *name,
                  const char *cgroup);
void tasks_exec(struct tasks *tasks, struct task_moment task, const char *name, const char *cgroup);
// An empty `command` leaves that as it is, and so does an unknown `ending`.
void tasks_describe(struct tasks *tasks, uint32_t pid, const char *command,
                    enum command_ending ending, uint64_t code);
void tasks_exit(struct tasks *tasks, struct task_moment task);

// For a system whose processes start and end apart from their threads, as on Windows. A new process
// has a thread with the tid 0, so that events can belong to it; that thread becomes its first real
// one. A process's mappings last until its end. These functions copy their texts, and a thread with
// an empty `name` takes the process's.
struct process *tasks_create_process(struct tasks *tasks, struct task_moment task,
                                     struct trace_process row);
struct thread *tasks_create_thread(struct tasks *tasks, struct process *process,
                                   struct task_moment task, const char *name, uint32_t parent_tid);
void tasks_end_process(struct tasks *tasks, struct process *process, uint64_t time_ns);

// For a trace that holds nothing from before `before_ns`. Frees for reuse the ids and memory of the
// threads that had ended by then, and of their processes. The sweep runs only once enough threads
// have started to pay for it. Every name and control group may move.
void tasks_forget(struct tasks *tasks, uint64_t before_ns);
// The time since which `count` threads have ended. 0 if fewer have, or if `tasks_forget` would not
// look now.
uint64_t tasks_start_of_latest(const struct tasks *tasks, size_t count);

// For a thread that is in the kernel, with `pc` in its user registers. In the middle of exec those
// are still of the program that is gone; after its exit it has no memory; and the kernel's workers
// in a process never had a program counter. Then the kernel's frames are the whole stack.
bool thread_has_user_stack(const struct thread *thread, uint64_t pc, size_t copied_size);
