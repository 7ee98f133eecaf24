// How long work tells the program that runs it how far it has come.
//
// The engine has no clock and no terminal, so it only calls these, about once a millisecond or less
// often. They do nothing unless the program defines its own, as cli/progress.c does.
#pragma once

#include <stdint.h>

// `task` is a constant such as "reading events". `total` is in the units of `done`, or 0 if
// unknown.
void progress_update(const char *task, uint64_t done, uint64_t total);
// The task has ended, whether or not it was finished.
void progress_end(void);
