// Names the static variable at an address in one of the target's processes.
#pragma once

#include "base/range_map.h"
#include "capture/task_slots.h"
#include "capture/task_table.h"

// A zeroed struct knows of no process.
struct variables {
    struct task_slots by_pid;
    // For each process, where the code of each `struct image` is mapped, in the order of loading.
    VECTOR(struct range_map) processes;
    struct id_map image_numbers; // By its file's key.
    VECTOR(struct image *) images;
};

void variables_deinit(struct variables *variables);
// Call this for every change in the task table.
void variables_follow(struct variables *variables, const struct task_change *change);
// Returns a name such as `table` or `table+0x28`, which the caller frees; or NULL.
char *variables_name(struct variables *variables, uint32_t pid, uint64_t address);
