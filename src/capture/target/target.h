// What is being recorded: a command that we start, processes that are already running, a control
// group, or all.
#pragma once

#include <poll.h>
#include <sys/resource.h>

#include "capture/target/command.h"
#include "plan/plan.h"

// How often events are opened afresh because threads started meanwhile.
#define MAX_ATTACH_ATTEMPTS 4

struct target_thread {
    pid_t pid, tid;
};

// A zeroed struct has no target.
struct target {
    struct command command;      // Its pid is 0 if we attach instead.
    struct id_vector named_pids; // The processes that -p or -n chose. The recording ends with them.
    VECTOR(struct pollfd) pidfds;
    bool with_descendants;
    char *cgroup_folder;          // NULL unless the target is a control group.
    bool follows_cgroup;          // Events are opened on `cgroup_fd`, and not on `threads`.
    int cgroup_fd;                // Open whenever there is a folder.
    struct error *cgroup_refusal; // Why the kernel does not follow the group, or NULL.

    // As of the last refresh.
    struct id_vector running_pids;   // All the processes that we attach to.
    struct id_vector forbidden_pids; // Processes that we are not allowed to attach to.
    // Events are opened on these. What they start later inherits the events.
    VECTOR(struct target_thread) threads;
    char *description;
    struct rlimit descriptor_limit; // The limit at startup.
};

MUST_CHECK struct error *target_init(struct target *target, const struct plan *plan,
                                     const struct signals *signals);
void target_deinit(struct target *target);

// Lists the processes and threads again. Returns how many of those that need events are new.
size_t target_refresh_threads(struct target *target);
// `pid` is the process that the event was for, or 0.
struct error *target_explain_open_failure(int number, pid_t pid);

// Lets a command run.
MUST_CHECK struct error *target_start(struct target *target);
bool target_has_exited(struct target *target);
