// What the Process and Thread objects share: walking /proc, and a task's stat file.
#pragma once

#include "counters/objects/objects.h"

#define INSTANCE_NAME_SIZE 256

// The numbers of /proc/PID/stat, as proc(5) counts them.
enum stat_field {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10,
    STAT_CHILD_MINOR_FAULTS = 11,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS = 15,
    STAT_PRIORITY = 18,
    STAT_NICE = 19,
    STAT_THREADS = 20,
    STAT_START_TICKS = 22,
    STAT_VIRTUAL_BYTES = 23,
    STAT_LAST_CPU = 39,
    STAT_FIELD_COUNT,
};

struct task {
    unsigned id;
    int directory_fd; // Where the directory that is named `id` lies.
    char name[INSTANCE_NAME_SIZE];
    char short_name[INSTANCE_NAME_SIZE]; // Empty, unless the kernel has cut `name` to this.
    char state;
    uint64_t stat[STAT_FIELD_COUNT];
};

struct task_walk {
    struct counter_sink *sink;
    struct kernel_files *files;
    int proc_fd;
    struct id_vector pids;
    size_t next;
};

// Call task_walk_deinit even after a failure.
MUST_CHECK struct error *task_walk_init(struct task_walk *walk, struct counter_sink *sink);
void task_walk_deinit(struct task_walk *walk);
// The next process that is alive, by pid. False at the end.
bool task_walk_next(struct task_walk *walk, struct task *ret);

// False if the task is gone.
bool task_read(struct task_walk *walk, int directory_fd, unsigned id, struct task *ret);
// Reads one of the task's files, as kernel_file_at does. Warns, unless the task is just gone.
char *task_file(struct task_walk *walk, const struct task *task, const char *name);
// Warns that errno kept `name` from being read, unless the task is just gone.
void task_warn_unreadable(struct task_walk *walk, const char *name);
bool task_is_kernel_thread(const struct task *task);
// Returns an instance with the task's name, identity and age. The caller fills in the rest.
struct counter_instance task_as_instance(const struct task_walk *walk, const struct task *task);
struct counter_raw task_ticks(const struct task_walk *walk, uint64_t ticks);
struct counter_raw task_age(const struct task_walk *walk, const struct task *task);
