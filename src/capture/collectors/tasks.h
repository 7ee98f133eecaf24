// Reports threads and mappings to the trace and the task table, for any collector that learns of
// them.
#pragma once

#include "capture/mapped_files.h"
#include "capture/moved_text.h"
#include "capture/sender.h"
#include "capture/stack_tops.h"
#include "capture/task_table.h"

struct task_reporter {
    struct sender *sender;
    struct task_table *tasks;
    struct mapped_files *files;
    struct stack_tops *stack_tops;
    struct stream_set *streams;
    // By pid: whether its perf map has been looked up. Some JITs map code thousands of times a
    // second.
    struct id_map map_lookups;
    struct moved_text *moved_text;
};

// Reports the threads and mappings of a process that is already running.
void tasks_describe_process(struct task_reporter *reporter, pid_t pid, uint64_t time_ns);
// Reports those of every process on the machine.
void tasks_describe_machine(struct task_reporter *reporter);
// The thread in `origin` has exited.
void tasks_end_thread(struct task_reporter *reporter, struct message origin);
