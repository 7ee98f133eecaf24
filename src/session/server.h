// The process behind a session: it records, and answers the other commands.
#pragma once

#include "session/recorder.h"

// Forks that process. `options->path` is absolute. Returns once recording is on, or with `*status`
// set once the recorder has said on standard error why it is not. It also returns in the recorder,
// when that is done.
MUST_CHECK struct error *session_start(const char *name, const struct recorder_options *options,
                                       int *status, bool *ret_is_on);
