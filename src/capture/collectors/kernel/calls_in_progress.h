// Pairs the return of a system call with its entry.
#pragma once

#include "capture/collectors/kernel/tracer.h"
#include "capture/task_slots.h"

// The first members of the two subscriptions.
#define CALL_ENTRY(handler) "raw_syscalls:sys_enter", (handler), {"id", "args"}, .abi = true
#define CALL_EXIT(handler) "raw_syscalls:sys_exit", (handler), {"id", "ret"}, .abi = true

struct system_call {
    long number;
    bool foreign; // A 32-bit process made it, and its numbers are others.
    bool open;
    uint64_t start_ns, arguments[6];
    int64_t result;
};

// A zeroed one is empty.
struct calls_in_progress {
    struct task_slots by_tid;
    VECTOR(struct system_call) calls;
};

void calls_deinit(struct calls_in_progress *calls);

// Valid until the next call.
const struct system_call *calls_enter(struct calls_in_progress *calls,
                                      const struct kernel_record *record);
// False if its entry was not seen, as in a new thread. It then has no arguments, and took no time.
bool calls_leave(struct calls_in_progress *calls, const struct kernel_record *record,
                 struct system_call *ret);
void calls_end_thread(struct calls_in_progress *calls, uint32_t tid);
// After a loss, a return may be that of a later call.
void calls_forget(struct calls_in_progress *calls);
