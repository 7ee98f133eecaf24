// Starts a session's recorder in the background.
#pragma once

#include "cli/record_options.h"

// Tells the user that recording is on, and what to run next.
typedef void start_announcer(const char *name, const struct record_options *options);

// Returns once recording is on, or with `*status` set once the recorder has reported a failure. The
// function also returns in the recorder process when the session ends, so the caller must then only
// free `options` and return.
MUST_CHECK struct error *start_session(const char *name, struct record_options *options,
                                       start_announcer *announce, int *status);
