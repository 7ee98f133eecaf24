// The path of each open descriptor of a process, as it was when the file was opened.
#pragma once

#include "base/string_pool.h"
#include "capture/task_slots.h"

struct descriptor {
    const char *path; // NULL if closed, not a file, or opened unseen.
    bool closes_on_exec;
};

struct descriptor_table VECTOR_OF(struct descriptor);

// A zeroed struct is empty.
struct descriptors {
    struct task_slots by_pid;
    VECTOR(struct descriptor_table) tables;
    struct string_pool paths;
};

void descriptors_deinit(struct descriptors *descriptors);

struct descriptor descriptors_get(struct descriptors *descriptors, uint32_t pid, int fd);
// The path is copied.
void descriptors_set(struct descriptors *descriptors, uint32_t pid, int fd,
                     struct descriptor descriptor);
// Closes descriptors `first` to `last`. With `on_exec`, only marks them close-on-exec.
void descriptors_close(struct descriptors *descriptors, uint32_t pid, unsigned first, unsigned last,
                       bool on_exec);

// Reads a running process's descriptors from /proc.
void descriptors_survey(struct descriptors *descriptors, uint32_t pid);
void descriptors_fork(struct descriptors *descriptors, uint32_t parent_pid, uint32_t pid);
void descriptors_exec(struct descriptors *descriptors, uint32_t pid);
void descriptors_exit(struct descriptors *descriptors, uint32_t pid);
// Call this after a loss, when any descriptor may have been closed and reused.
void descriptors_forget(struct descriptors *descriptors);

// Keeps the descriptors' paths during a sweep of `paths`.
void descriptors_keep_paths(struct descriptors *descriptors);
