// How long work tells the program that runs it how far it has come.
//
// The engine has no clock and no terminal, so it calls back. The command line defines the callback,
// in cli/progress.c. The library and the page do not, and there these functions do nothing.
#pragma once

#include <stddef.h>
#include <stdint.h>

__attribute__((weak, visibility("hidden"))) void show_progress(const char *task, uint64_t done,
                                                               uint64_t total);

// For a step of some microseconds or more. `task` is a constant such as "reading events", and
// `total` is in the units of `done`, or 0 if it is not known.
static inline void progress_update(const char *task, uint64_t done, uint64_t total)
{
    if (show_progress)
        show_progress(task, done, total);
}

// The work has ended, whether or not it was finished.
static inline void progress_end(void)
{
    progress_update(NULL, 0, 0);
}
