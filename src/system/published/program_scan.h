// The instrumented programs that are running, kept up to date at little cost.
//
// Nothing announces that an old process has loaded libkerntide. So each refresh looks into the new
// processes, the youngest and our own children, and then into as many of the rest, in turn, as a
// little time allows.
#pragma once

#include "base/id_map.h"
#include "system/published/program_memory.h"

// A zeroed scan has found no programs yet.
struct program_scan {
    struct program_memories programs; // The longest known first.
    struct id_map listed;             // The processes of the last refresh.
    struct id_vector children;        // Ours, such as a command that is being recorded.
    size_t turn;
    pid_t unreachable; // A process that has closed its descriptor, or 0.
};

void program_scan_deinit(struct program_scan *scan);
void program_scan_refresh(struct program_scan *scan);
