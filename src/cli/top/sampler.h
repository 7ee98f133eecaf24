// The recording behind `top`, and the windows that are cut from it.
//
// A child process records into a ring in memory, so a slow terminal or a long question costs no
// samples. A window is a save of the ring's latest part: a small, complete trace in memory, which
// the engine reads like any other.
#pragma once

#include "cli/record_options.h"
#include "os/cadence.h"

struct live_window {
    int fd;          // The trace, with names alone.
    int details_fd;  // The trace with lines and code, or -1 until that is asked for.
    int socket;      // To the process that can add those.
    uint64_t end_ns; // From the start of the recording.
};

#define LIVE_WINDOW_NONE ((struct live_window){-1, -1, -1})

void live_window_deinit(struct live_window *window);

struct sampler {
    // The caller sets these.
    const struct record_options *options; // As parsed, and not yet completed.
    struct signals *signals;
    uint64_t interval_ns, window_ns;
    bool has_samples, has_switches;

    pid_t pid;                // 0 until the recorder has started.
    int socket;               // Readable when `sampler_notice_stop` has something to read.
    struct cadence cadence;   // When windows are due.
    VECTOR(uint64_t) ends_ns; // The ends of the latest windows, where a new one can begin exactly.
    bool has_stopped, has_target_exited;
    bool was_interrupted; // A signal ended the wait for an answer.
};

// A sampler can be started again after `sampler_stop`, with an empty ring.
MUST_CHECK struct error *sampler_start(struct sampler *sampler);
// Every window must be deinitialized first.
void sampler_stop(struct sampler *sampler);
MUST_CHECK struct error *sampler_notice_stop(struct sampler *sampler);

enum window_start {
    WINDOW_OF_LAST_SECONDS,
    WINDOW_WITHOUT_GAP, // Never later than the end of the previous window.
};

// The next two functions wait for the recorder's answer. A stop signal ends that wait with an
// error.

// Replaces `window` with one that ends now, and moves the cadence on.
MUST_CHECK struct error *sampler_take_window(struct sampler *sampler, enum window_start start,
                                             struct live_window *window);
// Gives the window its `details_fd`, unless it has that.
MUST_CHECK struct error *sampler_add_details(struct sampler *sampler, struct live_window *window);
