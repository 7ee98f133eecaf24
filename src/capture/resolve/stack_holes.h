// Lets the kernel's stack copies get past a page that the thread has never touched.
//
// The kernel's copy of a stack cannot take a page fault, so it stops at such a page, as in a large
// buffer that is mostly unused. Reading the page from outside maps the kernel's shared page of
// zeros there, which takes no memory and changes no contents. Later copies then go through.
#pragma once

#include "binary/unwind/stack_copy.h"

#define STACK_HOLE_SLOTS 256

// The holes that were tried lately, since many samples with one hole may be queued. Starts zeroed.
struct stack_holes {
    struct {
        uint32_t tid;
        process_address start;
    } tried[STACK_HOLE_SLOTS];
};

// Call this when the kernel's copy `stack` stopped short, and a walk needed the word at `missed`.
// Does nothing if that word is on another stack, or if we may not read the thread's memory.
void stack_holes_fill(struct stack_holes *holes, uint32_t tid, struct stack_copy stack,
                      process_address missed);
