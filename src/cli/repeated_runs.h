// The files of `record --repeat`: for run.tide, they are run.1.tide, run.2.tide and so on.
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/vector.h"
#include "trace_file/name_claim.h"

// The caller frees it.
char *repeated_run_path(const char *path, uint64_t number);
// Appends `path`; or if there is no such file but there are runs of that name, those.
void expand_repeated_runs(const char *path, struct arena *arena, struct text_vector *ret);
// Keeps as FILE.old what would be taken for part of this set: `path`, and runs after `count`.
void retire_other_runs(const char *path, uint64_t count);
// Keeps another set of runs from mixing with this one.
MUST_CHECK struct error *claim_repeated_runs(const char *path, struct name_claim *ret);
