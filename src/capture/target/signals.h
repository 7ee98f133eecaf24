// The signals that end a recording, read from a descriptor instead of handled.
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "base/error.h"

struct signals {
    int fd; // Readable when a signal is waiting, SIGCHLD included.
    sigset_t original_mask;
    int stop_signal; // The first that arrived, or 0.
    unsigned stop_count;
    bool from_terminal; // So the whole foreground group has it too.
};

// Blocks those signals for the rest of the process's life, so that none can cut a trace short. Also
// blocks SIGPIPE and SIGXFSZ, so that the failed write reports the problem. Call this before
// starting threads.
MUST_CHECK struct error *signals_init(struct signals *signals);
void signals_deinit(struct signals *signals);
// Reads the signals that have arrived, without waiting.
void signals_read(struct signals *signals);
