// A recording from start to sealed file, in the foreground or behind a session, with the saves that
// are made of it meanwhile.
#pragma once

#include "session/periods.h"
#include "session/saves.h"
#include "session/triggers/autosave.h"
#include "session/triggers/watcher.h"
#include "trace_file/output_file.h"

// What the pointers refer to must outlive the recorder.
struct recorder_options {
    const struct plan *plan;
    const struct trigger_options *triggers;
    const struct symbol_options *symbols;
    const char *path;       // The trace's path. Triggered saves are named after it.
    uint64_t circular_size; // 0 to record to the file.
    bool embed_source;
    warning_sink *warn;
    uint64_t held_ns; // A circular recording also drops what is older than this, unless it is 0.
    struct rotation_options rotation; // With a period, `path` is a folder, and ends in a slash.
};

// A zeroed recorder is safe to deinit.
struct recorder {
    struct recorder_options options;
    struct signals *signals;
    int fd;      // The trace file, unless the recording is circular.
    int wake_fd; // An epoll set that ends a recording step early. The caller may add to it.
    struct symbol_search *search;
    struct circular *circular; // Or NULL.
    struct trace_writer *writer;
    struct watcher watcher;
    struct saves saves;
    struct autosave autosave;
    struct periods periods;
    struct recording *recording;
    bool has_stopped;
};

static inline bool recorder_rotates(const struct recorder *recorder)
{
    return recorder->options.rotation.period_ns;
}

// Makes the writer, which can then be observed before recording starts.
MUST_CHECK struct error *recorder_init(struct recorder *recorder, struct recorder_options given,
                                       struct signals *signals, int fd);
void recorder_deinit(struct recorder *recorder);
// Starts recording and then publishes `file`, unless the recording is circular or rotated.
MUST_CHECK struct error *recorder_start(struct recorder *recorder, struct output_file *file);
// Runs one step of `recording_continue`. The caller drains `autosave_next` after each step, and
// after the stop.
bool recorder_continue(struct recorder *recorder, bool is_followed);
// Starts the saves that are waiting, and then stops the recording. Saves can still be added.
void recorder_stop(struct recorder *recorder);
struct totals recorder_totals(const struct recorder *recorder);
void recorder_warn_of_notes(const struct recorder *recorder);

// The last step: puts the trace back at its path if it was moved, removed or replaced.
MUST_CHECK struct error *recorder_restore_file(const struct recorder *recorder,
                                               struct output_file *file);
const char *write_failure_remedy(int failure);

// The next two functions need the process to have a single thread.

// Completes a stopped recording. A plain recording gets lines, code and the index added to `file`.
// A circular one is written to `file`, which is then published. A rotated one has its last periods
// finished. `*ret_totals` gets the file's totals, and `*ret_failure` its writer's failure.
MUST_CHECK struct error *recorder_finish(struct recorder *recorder, struct output_file *file,
                                         struct totals *ret_totals, int *ret_failure);
// Writes a complete trace of what has been flushed to the save's file. `save->totals` must be those
// at that flush, and become those of the new trace. If a circular recording does not fit, it is
// permanently narrowed to the newest part that does, and `save->write_failure` says why.
MUST_CHECK struct error *recorder_write_copy(struct recorder *recorder, struct save *save);
