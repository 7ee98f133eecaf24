// The Python frames of a thread that was blocked before the recording began. No BPF program runs
// until it wakes, so the recorder reads them from the process's memory, where they stand still.
#pragma once

#include <sys/types.h>

#include "base/bytes.h"

// Appends the records of records.h, or nothing if the thread runs no Python. `stack` is a copy of
// its native stack, from the stack pointer on.
void python_read_blocked_thread(pid_t tid, unsigned minor_version, struct bytes stack,
                                struct buffer *records);
