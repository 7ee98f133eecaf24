// Decides whether a function's return address may be replaced, as a return probe does.
//
// Replacing it crashes whatever unwinds or switches the stack meanwhile: an exception, Go, a
// coroutine. It also misleads code that looks at its caller, and the kernel keeps only 64 such
// addresses for a thread. So it is allowed only if every function that can be called from there is
// known, and none does these things.
#pragma once

#include "base/id_map.h"
#include "binary/probing/function_steps.h"

// To initialise, zero the struct and set the first two members.
struct return_hooks {
    struct binary *binary;
    bool is_forbidden;
    struct id_map heights; // By a function's address: see return_hooks.c.
};

// Whether return probes are unsafe anywhere in a process with this binary. That is so if a thread
// can be cancelled anywhere, or can run a signal handler on a higher stack, whose return probe the
// kernel takes for a longjmp out of all the others.
bool binary_forbids_return_hooks(struct binary *binary);

void return_hooks_deinit(struct return_hooks *hooks);
// Whether the function or import stub at `address` may have a return probe.
bool return_hooks_allow(struct return_hooks *hooks, file_address address);
