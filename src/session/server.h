// The process behind a session: it records, and answers the other commands.
#pragma once

#include "session/recorder.h"

// A process that runs beside the recorder, as a client of its session.
struct session_companion {
    // Called in the recorder, once it has locked the session and while it has a single thread. Its
    // standard error is still that of `kerntide start`.
    struct error *(*start)(void *context);
    void *context;
};

// Forks the recorder. `options->path` is absolute, and `companion` may be NULL. Returns once
// recording is on, or with `*status` set once the recorder has reported a failure on standard
// error. The function also returns in the recorder process, when the session ends.
MUST_CHECK struct error *session_start(const char *name, const struct recorder_options *options,
                                       const struct session_companion *companion, int *status,
                                       bool *ret_is_on);
