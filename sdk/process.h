// The memory that this process publishes.
//
// There is no thread, daemon or lock. Anything in the library may run in a signal handler, so it
// calls only what is safe there, and never malloc.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "abi/memory.h"

#ifdef __x86_64__
#define LARGEST_PAGE 4096
#else
#define LARGEST_PAGE KT_SEGMENT_UNIT
#endif

// Puts a variable in the page that the loader has written to already. Touching any other page costs
// two faults.
#define SMALL_STATE __attribute__((section(".data")))

// The kernel zeroes this in a child, however it was forked, which tells the child that the memory
// it sees is still its parent's.
struct kt_fork_state {
    _Alignas(LARGEST_PAGE) _Atomic uint32_t epoch; // Differs from the parent's; 0 until set up.
    atomic_flag setting_up, checking;
};

#pragma GCC visibility push(hidden)

extern struct kt_fork_state kt_fork_state;
// Has the same address in a child. NULL if even private memory could not be allocated.
extern struct kt_memory *kt_memory;
// Counts the library's calls that this thread is in the middle of. A value above 1 means that a
// signal handler has interrupted one.
extern _Thread_local unsigned kt_depth __attribute__((tls_model("initial-exec")));

// Sets the process up, if it has not been, and returns its epoch. Preserves errno.
uint32_t kt_process_ready(void);
// Returns the descriptor of the published file, or -1 if there is none or the program has closed
// it.
int kt_process_descriptor(void);

#pragma GCC visibility pop

// Brackets work on the thread's own state. Returns how many such calls this one has interrupted.
static inline unsigned kt_enter(void)
{
    unsigned depth = kt_depth++;
    atomic_signal_fence(memory_order_seq_cst);
    return depth;
}

static inline void kt_leave(unsigned depth)
{
    atomic_signal_fence(memory_order_seq_cst);
    kt_depth = depth;
}
