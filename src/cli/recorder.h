// A recording in the foreground, with its progress on standard error.
#pragma once

#include "cli/record_options.h"

enum after_recording {
    RECORDER_THEN_EXITS,   // The recorder prints the outcome and the next step.
    RECORDER_THEN_REPORTS, // The report will say that.
};

struct recorder_result {
    int status; // The command's, as a shell would give it, or 0 if there is none.
    struct trace_end end;
};

// `signals` outlives the call, so that no signal is missed between one recording and the next.
// Publishes `file` once recording has begun, or for a circular recording, once it is over.
MUST_CHECK struct error *run_recorder(const struct record_options *options,
                                      struct output_file *file, struct signals *signals,
                                      enum after_recording after, struct recorder_result *ret);
