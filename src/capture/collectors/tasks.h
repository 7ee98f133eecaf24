// What other collectors need of the collector of tasks.
#pragma once

#include "capture/capture.h"

// Tells the task table and the trace of a process that is running already: its threads and
// mappings.
void tasks_describe_process(struct capture *capture, pid_t pid, uint64_t time_ns);
// Tells them that the thread in `origin` has exited.
void tasks_end_thread(struct capture *capture, struct message origin);
