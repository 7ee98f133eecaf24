// Where a thread of a Go program will resume on the stacks that it has switched away from.
//
// Each such thread has a system stack, on which C code and the scheduler run, and at most one
// goroutine. The stack copier adds this struct to its copy, as if it lay at GO_STACKS_ADDRESS. The
// copier's BPF program includes this file too.
#pragma once

#define GO_STACKS_ADDRESS (1ULL << 62)

struct go_stacks {
    unsigned long long system_stack_pointer;
    // The remaining members are 0 without a goroutine, and stale while the thread runs on the
    // goroutine's stack.
    unsigned long long goroutine_stack_pointer, goroutine_pc, goroutine_link;
};
