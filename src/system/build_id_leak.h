// Whether it is safe to ask the kernel for build IDs in its records of mappings.
//
// From Linux 5.12 until its stable releases of late 2026, the flag that says "this record has a
// build ID" stays set for every later event that is told of the same mapping. Another profiler,
// which asked for an inode, then takes that inode for a build ID, and loses its symbols.
#pragma once

#include <stdbool.h>

// Finds out by a trial on this thread. False if no event can be opened for the trial.
bool kernel_leaks_build_ids(void);
