// Messages about a trace that has just been written.
#pragma once

#include "base/error.h"
#include "base/totals.h"
#include "session/triggers/saved_trace.h"

// "9 samples", "4 events", or both with `separator` between. The caller frees it.
char *describe_counts(struct totals totals, const char *separator);

void say_losses(struct totals totals, bool is_file_full);
// Prints the totals of one trace among many.
void say_figures(const char *path, struct totals totals);
// Prints the totals, and the command that reads such a trace.
void say_outcome(const char *path, struct totals totals);

// Fails if the trace is less than was asked for. `failure` is its writer's. Reaching --max-size is
// only a warning.
MUST_CHECK struct error *explain_shortfall(const char *path, struct totals totals, int failure);

void say_saved_trace(const struct saved_trace *saved, bool quiet);
// All that the conditions of a session have saved.
void say_saved_list(const struct session *session, bool quiet);
