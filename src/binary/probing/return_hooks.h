// Decides whether a function's return address may be replaced, as a return probe does.
//
// That crashes whatever unwinds or switches the stack meanwhile: an exception, Go, a coroutine. It
// misleads code that looks at its caller, and the kernel keeps only 64 such addresses for a thread.
// So it is allowed only where all that the function can call is known, and does none of those.
#pragma once

#include "base/id_map.h"
#include "binary/probing/function_steps.h"

// With the first two set, a zeroed one is ready.
struct return_hooks {
    struct binary *binary;
    bool is_forbidden;
    struct id_map heights; // By a function's address: see return_hooks.c.
};

// Whether no function of a process with this binary may have one. A thread can then be cancelled
// anywhere, or have a signal handler on a higher stack, whose return probe the kernel takes for a
// longjmp out of all the others.
bool binary_forbids_return_hooks(struct binary *binary);

void return_hooks_deinit(struct return_hooks *hooks);
// For the function, or the stub of an import, at `address`.
bool return_hooks_allow(struct return_hooks *hooks, file_address address);
