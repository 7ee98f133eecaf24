// A profile of the next seconds of a running session.
//
// The session is flushed, and later asked for a copy that begins at that flush. So nothing is done
// for the server between scrapes, and any number of windows may overlap.
#pragma once

#include "base/bytes.h"
#include "session/session.h"

struct profile_window {
    struct session *session;
    uint64_t duration_ns;
    bool is_of_blocked_time;
    bool only_own_processes; // See serve/own_processes.h.
};

// Waits for the window to pass, and appends the profile as pprof. Its comments say what it lacks.
MUST_CHECK struct error *profile_take(const struct profile_window *window, struct buffer *out);
