// What a thread is doing at this moment, as /proc shows it.
#pragma once

#include <sys/types.h>

#include "base/bytes.h"

struct thread_state {
    char letter;              // As in ps: R, S, D...
    char kernel_function[64]; // Where it sleeps; empty if that is hidden.
    uint64_t pc, sp;          // In user space; 0 if it is running, or we may not look.
    long call;                // The system call that it is in, or -1, and its first arguments.
    uint64_t arguments[3];
};

// False if there is no such thread.
bool thread_read_state(pid_t pid, pid_t tid, struct thread_state *ret);
