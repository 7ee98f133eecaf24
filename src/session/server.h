// The process behind a session: it records, and answers the other commands.
#pragma once

#include "session/recorder.h"

// A process that runs beside the recorder, as a client of its session.
struct session_companion {
    // Called in the recorder, once it has the session's name and while it has a single thread. Its
    // standard error is still that of `kerntide start`.
    struct error *(*start)(void *context);
    void *context;
};

// Forks that process. `options->path` is absolute, and `companion` may be NULL. Returns once
// recording is on, or with `*status` set once the recorder has said on standard error why it is
// not. It also returns in the recorder, when that is done.
MUST_CHECK struct error *session_start(const char *name, const struct recorder_options *options,
                                       const struct session_companion *companion, int *status,
                                       bool *ret_is_on);
