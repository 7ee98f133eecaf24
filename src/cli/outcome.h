// What the user is told of a trace that has just been written.
#pragma once

#include "base/error.h"
#include "base/totals.h"

// "9 samples", "4 events", or both with `separator` between. The caller frees it.
char *describe_counts(struct totals totals, const char *separator);

void say_losses(struct totals totals, bool is_file_full);
// For one trace of many.
void say_figures(const char *path, struct totals totals);
// The same figures, and the command that reads such a trace.
void say_outcome(const char *path, struct totals totals);

const char *write_failure_remedy(int failure);
// Fails if the trace is less than was asked for. `failure` is its writer's. Reaching --max-size is
// only a warning.
MUST_CHECK struct error *explain_shortfall(const char *path, struct totals totals, int failure);
