// Decides when to look into which processes, for the programs that do not announce themselves:
// those that were running already, and those that start without our request.
//
// A process publishes its memory soon after it has mapped code, so it is looked at a few times
// then. New processes are also found by listing /proc, which is the only way without perf events.
#pragma once

#include "base/id_map.h"
#include "capture/pacer.h"
#include "capture/scope.h"
#include "capture/task_table.h"

struct visit {
    pid_t pid;
    unsigned round;
    struct pacer pacer;
};

// To initialise, zero the struct, set the first two members, and call `discovery_start`.
struct discovery {
    const struct recording_scope *scope;
    const struct task_table *tasks;
    VECTOR(struct visit) visits;
    struct id_map processes; // As last listed: whether each is part of the target.
    struct pacer listings;
};

void discovery_deinit(struct discovery *discovery);

// Appends the processes of the target that are running now.
void discovery_start(struct discovery *discovery, struct id_vector *ret);

// Schedules a look at a process that has just mapped code.
void discovery_schedule(struct discovery *discovery, pid_t pid);

// Returns whether the process is worth another look.
typedef bool process_visitor(void *context, pid_t pid);
void discovery_poll(struct discovery *discovery, process_visitor *visitor, void *context);
