// Puts breakpoints into the target and all that it starts, and has BPF programs run at them.
#pragma once

#include "capture/functions/keeper.h"
#include "capture/functions/leases.h"
#include "capture/functions/programs.h"
#include "capture/scope.h"
#include "capture/task_table.h"

struct wanted_point {
    struct uprobe place;
    struct point point;
};

struct wanted_points VECTOR_OF(struct wanted_point);

struct attached_tracepoint {
    uint64_t id, batch;   // `batch` is 0 unless the tracepoint has points.
    uint64_t attached_ns; // On the clock. A thread that starts later inherits its events.
};

struct followed_thread {
    uint64_t tracepoint;
    uint32_t pid;
    int fd;
};

// To initialise, zero the struct and set the first group of members. It must not move once started.
struct attachments {
    const struct recording_scope *scope;
    const struct sender *sender;
    struct task_table *tasks;
    struct timing_programs *programs;

    struct probe_group group;
    struct keeper keeper;
    VECTOR(struct attached_tracepoint) tracepoints;
    VECTOR(struct followed_thread) events, anchors;
    struct leases leases;
    bool needs_anchors;
    uint64_t batch_count;
};

MUST_CHECK struct error *attachments_start(struct attachments *attachments,
                                           struct timing_state *state);
// The target has no breakpoints afterwards.
void attachments_detach(struct attachments *attachments);
void attachments_deinit(struct attachments *attachments);

// Attaches the programs that time calls. Reorders `points`, and merges the points at one place.
MUST_CHECK struct error *attachments_add_points(struct attachments *attachments,
                                                struct wanted_points *points);
// Detaches the batch of each probed file that a program is waiting to overwrite, so that it can go
// on.
void attachments_yield_to_writers(struct attachments *attachments, struct sender *sender);
// Attaches any other program.
MUST_CHECK struct error *attachments_add_probes(struct attachments *attachments,
                                                const struct uprobes *probes, const char *program);
// Attaches a loaded program to a tracepoint of the group that is not a uprobe.
MUST_CHECK struct error *attachments_run_at(struct attachments *attachments, uint64_t tracepoint,
                                            const char *program, uint64_t cookie);
