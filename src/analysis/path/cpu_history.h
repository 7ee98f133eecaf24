// Remembers what ran on each CPU lately, to tell what a ready thread waited behind.
#pragma once

#include "model/timeline.h"

#define REMEMBERED_RUNS 16

// A recorded thread, or a process outside the recording. With neither, the CPU was idle, as far as
// the trace tells.
struct cpu_user {
    uint32_t thread;
    const struct wait_object *unrecorded;
};

struct cpu_run {
    uint64_t start_ns, end_ns;
    struct cpu_user user;
};

struct cpu_runs {
    struct cpu_run recent[REMEMBERED_RUNS];
    uint64_t count;
    bool is_open; // The last has no end yet.
};

struct cpu_history VECTOR_OF(struct cpu_runs); // By CPU.

// Both functions take spans in order of their end times.
void cpu_history_add_running(struct cpu_history *history, const struct span *span);
// Returns what held the span's CPU for most of the span. Threads of one name count together.
struct cpu_user cpu_history_add_ready(struct cpu_history *history, const struct model *model,
                                      const struct span *span);
