// Running processes, as /proc shows them. Any of them may be gone by the next call.
#pragma once

#include <sys/types.h>

#include "base/bytes.h"

#define TASK_NAME_SIZE 64

struct task_status {
    char name[TASK_NAME_SIZE];
    pid_t pid; // The process that the task belongs to.
    pid_t parent_pid;
    pid_t namespace_pid, namespace_tid; // In the process's own pid namespace.
    uid_t uid;
    bool exited;
};

// `tid` may be any thread's. False if there is no such task.
bool task_read_status(pid_t tid, struct task_status *ret);
// How long the thread has waited for a CPU in all, or 0 if the kernel does not say. It may be a
// zombie.
uint64_t task_read_ready_ns(pid_t tid);

// The fields of "TID (NAME) STATE PARENT ..." from the state on, or NULL if the task is gone. `pid`
// may be the id of any thread of its process.
const char *task_read_stat(pid_t pid, pid_t tid, struct buffer *storage);
// How long ago a thread started. False if it has exited.
bool task_read_age(pid_t tid, uint64_t *ret_ns);

// Gives the CPU time of all the process's threads. False if it is gone.
bool process_read_cpu_ns(pid_t pid, uint64_t *ret);
// False if the process is another user's, or has privileges that this process lacks.
bool process_can_be_observed(pid_t pid);

// Replaces `ret` with the path of the process's control group, and returns it. Empty if it is gone.
const char *process_read_cgroup(pid_t pid, struct buffer *ret);

// These append to `ret`.
void process_list_all(struct id_vector *ret);
void process_list_threads(pid_t pid, struct id_vector *ret);
void process_list_descriptors(pid_t pid, struct id_vector *ret);
void process_list_children(pid_t pid, struct id_vector *ret);
// Appends all descendants of `pids`, except this process and its descendants. `ret` may be `pids`.
void process_list_descendants(const struct id_vector *pids, struct id_vector *ret);
// Appends the processes whose name or program file is `name`, except this process.
void process_list_named(const char *name, struct id_vector *ret);

struct executable_mapping {
    uint64_t start, size, offset;
    const char *path; // Empty, or in brackets, if no file backs it.
    // The kernel identifies the file either by build ID or by device and inode.
    struct bytes build_id;
    uint64_t device, inode;
    uint64_t mapped_unix_ns; // With an inode, when it was mapped; 0 if that is not known.
    bool is_writable, is_shared;
};

typedef void mapping_handler(void *context, const struct executable_mapping *mapping);
// Calls `handler` with each executable mapping. Returns 0 or an errno.
int process_for_each_mapping(pid_t tid, mapping_handler *handler, void *context);
// Like process_for_each_mapping, for the shared mappings.
int process_for_each_shared_mapping(pid_t tid, mapping_handler *handler, void *context);
// Like process_for_each_mapping, for all mappings.
int process_for_every_mapping(pid_t tid, mapping_handler *handler, void *context);

// Returns the mapping's link under /proc/TID/map_files, which the caller frees.
char *process_mapping_link(pid_t tid, const struct executable_mapping *mapping);

// A descriptor for the process's root directory, or -1 if that is the same as ours or is gone.
int process_open_foreign_root(pid_t pid);
