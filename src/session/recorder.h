// A recording from start to sealed file, in the foreground or behind a session, with the saves that
// are made of it meanwhile.
#pragma once

#include "session/periods.h"
#include "session/saves.h"
#include "session/triggers/autosave.h"
#include "session/triggers/watcher.h"
#include "trace_file/output_file.h"

// What these point to must outlive the recorder.
struct recorder_options {
    const struct plan *plan;
    const struct trigger_options *triggers;
    const struct symbol_options *symbols;
    const char *path;       // Of the trace. Conditions name their saves after it.
    uint64_t circular_size; // 0 to record to the file.
    bool embed_source;
    warning_sink *warn;
    uint64_t held_ns; // A circular recording also drops what is older than this, unless it is 0.
    struct rotation_options rotation; // With a period, `path` is a folder, and ends in a slash.
};

// A zeroed one holds nothing.
struct recorder {
    struct recorder_options options;
    struct signals *signals;
    int fd;      // The file that it records to, unless it is circular.
    int wake_fd; // An epoll set, to which the caller may add. It ends a step of recording early.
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
// Publishes `file` once recording has begun, unless that is circular or rotated.
MUST_CHECK struct error *recorder_start(struct recorder *recorder, struct output_file *file);
// One step of `recording_continue`. The caller takes what `autosave_next` has after each, and after
// the stop.
bool recorder_continue(struct recorder *recorder, bool is_followed);
// Starts the saves that are waiting, and then stops the recording. Saves can still be added.
void recorder_stop(struct recorder *recorder);
struct totals recorder_totals(const struct recorder *recorder);
void recorder_warn_of_notes(const struct recorder *recorder);

// The last step: sees to it that the trace is where it was asked for.
MUST_CHECK struct error *recorder_restore_file(const struct recorder *recorder,
                                               struct output_file *file);
const char *write_failure_remedy(int failure);

// These two need the process to have a single thread.

// Once it has stopped: adds lines, code and the index to `file`, which it recorded to; or if it is
// circular, writes and publishes that; or if it is rotated, finishes its last periods. The totals
// are the file's, and the failure is its writer's.
MUST_CHECK struct error *recorder_finish(struct recorder *recorder, struct output_file *file,
                                         struct totals *ret_totals, int *ret_failure);
// Writes a complete trace of what has been flushed to the save's file. Its totals are as of that
// flush, and become those of the new trace. If a circular recording does not fit, it is narrowed
// for good to the newest part that does, and the save's `write_failure` says why.
MUST_CHECK struct error *recorder_write_copy(struct recorder *recorder, struct save *save);
