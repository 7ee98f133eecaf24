// Pairs the return of a system call with its entry.
#pragma once

#include "capture/collectors/kernel/tracer.h"
#include "capture/task_slots.h"

// The first members of the two subscriptions.
#define CALL_ENTRY(handler) "raw_syscalls:sys_enter", (handler), {"id", "args"}, .abi = true
#define CALL_EXIT(handler) "raw_syscalls:sys_exit", (handler), {"id", "ret"}, .abi = true

struct system_call {
    long number;
    bool foreign; // Made by a 32-bit process, which numbers calls differently.
    bool open;
    uint64_t start_ns, arguments[6];
    int64_t result;
};

// A zeroed struct is empty.
struct calls_in_progress {
    struct task_slots by_tid;
    VECTOR(struct system_call) calls;
};

void calls_deinit(struct calls_in_progress *calls);

// The result is valid until the next call.
const struct system_call *calls_enter(struct calls_in_progress *calls,
                                      const struct kernel_record *record);
// Returns false if the call's entry was not seen, as in a new thread. The call then has no
// arguments and no duration.
bool calls_leave(struct calls_in_progress *calls, const struct kernel_record *record,
                 struct system_call *ret);
void calls_end_thread(struct calls_in_progress *calls, uint32_t tid);
// Call this after a loss, when the next return may belong to a later call.
void calls_forget(struct calls_in_progress *calls);
