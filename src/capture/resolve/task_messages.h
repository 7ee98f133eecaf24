// Applies messages about processes, threads and mappings.
#pragma once

#include "capture/mapped_files.h"
#include "capture/message.h"
#include "capture/resolve/generated_code.h"
#include "trace_writer/tasks.h"

struct live_tasks {
    struct tasks tasks;
    struct definitions *definitions;
    uint64_t start_wall_ns;
    VECTOR(struct generated_code *) generated;
    VECTOR(struct mapped_file *) files; // The files that have `taken_holds`.
    uint64_t file_uses;                 // The counter from which `last_use` is set.
};

void live_tasks_init(struct live_tasks *live, struct definitions *definitions);
void live_tasks_deinit(struct live_tasks *live);

// The thread that a message is about.
struct thread *live_tasks_thread(struct live_tasks *live, const struct message *message);
// Like live_tasks_thread, for a message that is out of order, with a tid that a program gave.
struct thread *live_tasks_past_thread(struct live_tasks *live, const struct message *message);
// For MESSAGE_TASK_*, MESSAGE_MAPPED and MESSAGE_JITDUMP.
void live_tasks_apply(struct live_tasks *live, const struct message *message);
