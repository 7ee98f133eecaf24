// The changes that uprobes have made to a thread, so that a stack walk can undo them.
//
// The kernel runs a probed instruction in a page of its own, and a return probe puts that page's
// address in place of a return address. The stack copier adds this struct to its copy, as if it lay
// at UPROBE_FRAMES_ADDRESS, and without the returns that are unused. The copier's BPF program
// includes this file too.
#pragma once

#define UPROBE_FRAMES_ADDRESS (5ULL << 60)
#define MAX_UPROBE_RETURNS 64

struct uprobe_frames {
    unsigned long long pc, stack_pointer, returned_from; // `returned_from` is as in a stack_copy.
    // The byte before `pc` is a breakpoint, and the kernel may have yet to step back to it.
    unsigned follows_breakpoint;
    unsigned count;
    struct uprobe_return {
        unsigned long long place, address;
    } returns[MAX_UPROBE_RETURNS];
};
