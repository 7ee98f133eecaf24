// The command line of a recording.
#pragma once

#include "binary/symbol_search.h"
#include "cli/options.h"
#include "cli/output.h"
#include "plan/profiles.h"
#include "session/recorder.h"

// A zeroed one has no options set.
struct record_options {
    struct plan plan;
    // Completion adds the profiles to `plan`. With LOGGING_MEMORY, it also sets `circular_size` if
    // that is 0.
    struct profile_request profiles;
    const char *path;
    uint64_t repeat;                  // 0 for one run, into `path` itself.
    uint64_t circular_size;           // 0 to record to the file.
    struct rotation_options rotation; // Only for a session.
    const char *listen_address;       // A session's --listen, for `show_plan`; or NULL.
    struct trigger_options triggers;
    struct symbol_options symbols;
    bool embed_source, dry_run, quiet;
    bool is_refused; // Completion failed on what can be recorded, and not on what was written.
    struct output plan_output;
};

// Adds the options that `record` and `start` share: all but -o and --repeat.
void add_record_options(struct cli_options *options, struct record_options *record);
// Call this once the options are parsed and `path` is set. If a recording is to follow, it prints
// the profiles' warnings, and stores the sources that the profiles ask to persist.
MUST_CHECK struct error *record_options_complete(struct record_options *options);
MUST_CHECK struct error *show_plan(const struct record_options *options);
struct recorder_options recorder_options_of(const struct record_options *options, const char *path);
// For any -o that names a trace. `target` is a `const char *`.
option_parser option_trace_path;
option_parser option_repeat; // uint64_t, above zero

// The command line of `record`.
MUST_CHECK struct error *record_options_parse(struct record_options *options, int count,
                                              char **arguments);
void record_options_deinit(struct record_options *options);
