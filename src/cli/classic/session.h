// The operations on a session that wpr and xperf share.
#pragma once

#include "cli/classic/line.h"
#include "cli/session/start.h"

// Adds what the line's flags ask for to what its native options have.
typedef struct error *flag_translator(struct classic_line *line, struct record_options *options);

// Records the whole system, unless the native options name processes. For --dry-run, only prints
// the plan.
MUST_CHECK struct error *start_classic_session(struct classic_line *line, const char *name,
                                               flag_translator *translate,
                                               start_announcer *announce, int *status);
// `stop` is the rest of the command line that ends it.
void say_recording(const char *name, const struct record_options *options, const char *stop);

// Fails unless there is such a session, in any state, or this is a dry run.
MUST_CHECK struct error *check_session_exists(const struct classic_line *line, const char *name);
// Each does that first.
MUST_CHECK struct error *stop_classic_session(struct classic_line *line, const char *name,
                                              const char *path_or_null, int *status);
MUST_CHECK struct error *cancel_classic_session(struct classic_line *line, const char *name,
                                                int *status);
MUST_CHECK struct error *mark_classic_session(struct classic_line *line, const char *name,
                                              const char *text, int *status);
