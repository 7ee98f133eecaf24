// Lets slow work notice Ctrl-C while a recorder has the signals blocked.
#pragma once

#include <signal.h>
#include <stdbool.h>

// Whether SIGINT, SIGTERM or SIGHUP has arrived, and not been read yet.
static inline bool stop_signal_is_pending(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
            sigismember(&pending, SIGHUP));
}
