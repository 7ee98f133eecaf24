// A recording from start to sealed file, with its progress on standard error.
#pragma once

#include "capture/recording.h"
#include "cli/record_options.h"
#include "cli/triggers/watcher.h"
#include "trace_file/output_file.h"
#include "trace_writer/circular/circular.h"

enum recorder_sequel {
    RECORDER_THEN_EXITS,   // So it says how the recording went, and what to run next.
    RECORDER_THEN_REPORTS, // The report will say that.
};

struct recorder_result {
    int status; // The command's, as a shell would give it, or 0 if there is none.
    struct trace_end end;
};

// `signals` outlives it, so that none is missed between one recording and the next. Publishes
// `file` once recording has begun, or if that is circular, once it is over.
MUST_CHECK struct error *run_recorder(const struct record_options *options,
                                      struct output_file *file, struct signals *signals,
                                      enum recorder_sequel sequel, struct recorder_result *ret);

// The parts of that, for a caller with a loop of its own. A zeroed one holds nothing.
struct recorder {
    const struct record_options *options;
    int fd; // The file that it records to, unless it is circular.
    struct symbol_search *search;
    struct circular *circular; // Or NULL.
    struct trace_writer *writer;
    struct watcher watcher;
    struct recording *recording;
};

// Makes the writer, which can then be observed before recording starts.
MUST_CHECK struct error *recorder_init(struct recorder *recorder,
                                       const struct record_options *options, int fd);
void recorder_deinit(struct recorder *recorder);
MUST_CHECK struct error *recorder_start(struct recorder *recorder, struct signals *signals);
struct totals recorder_totals(const struct recorder *recorder);

// The last step: sees to it that the trace is where it was asked for.
MUST_CHECK struct error *restore_trace(struct output_file *file);

// These two need the process to have a single thread.

// Once it has stopped: adds lines, code and the index to `file`, which it recorded to; or if it is
// circular, writes and publishes that. The totals are the file's, and the failure is its writer's.
MUST_CHECK struct error *recorder_finish(struct recorder *recorder, struct output_file *file,
                                         struct totals *ret_totals, int *ret_failure);
// Writes a complete trace of all that has been flushed to the empty file `fd`. `*totals` are as of
// that flush, and become those of the new trace. If a circular recording does not fit, it is
// narrowed for good to the newest part that does, and `*ret_failure` says why.
MUST_CHECK struct error *recorder_write_copy(struct recorder *recorder, int fd,
                                             enum end_reason reason, struct totals *totals,
                                             int *ret_failure);
