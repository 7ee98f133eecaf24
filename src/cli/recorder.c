#include "cli/recorder.h"

#include "cli/messages.h"
#include "cli/outcome.h"
#include "cli/status_line.h"

static void record_until_done(struct recorder *recorder, bool quiet)
{
    struct status_line line = {0};
    while (!recorder->has_stopped) {
        if (!recorder_continue(recorder, false)) {
            status_line_clear(&line);
            recorder_stop(recorder);
        } else if (!quiet) {
            status_line_update(&line, recorder_totals(recorder));
        }
        for (struct saved_trace saved; autosave_next(recorder, &saved);) {
            status_line_clear(&line);
            say_saved_trace(&saved, quiet);
        }
    }
    if (recorder->options.triggers->conditions.count && !recorder->watcher.save_count && !quiet)
        say("no condition of --save-when fired");
}

struct error *run_recorder(const struct record_options *options, struct output_file *file,
                           struct signals *signals, enum after_recording after,
                           struct recorder_result *ret)
{
    CLEANUP(recorder_deinit) struct recorder recorder = {0};
    TRY(recorder_init(&recorder, recorder_options_of(options, file->path), signals, file->fd));
    TRY(recorder_start(&recorder, file));
    record_until_done(&recorder, options->quiet);
    if (options->symbols.use_debuginfod && !options->quiet)
        say("asking debuginfod for symbols; Ctrl-C skips that");
    struct totals totals;
    int failure;
    struct error *err = recorder_finish(&recorder, file, &totals, &failure);
    ret->status = recording_wait(recorder.recording);
    ret->end = recording_end(recorder.recording);
    TRY(err ?: recorder_restore_file(&recorder, file));
    if (after != RECORDER_THEN_REPORTS && failure != TRACE_FILE_CHANGED) {
        recorder_warn_of_notes(&recorder);
        say_losses(totals, failure && !recorder.circular);
        if (!options->quiet && options->repeat)
            say_figures(file->path, totals);
        else if (!options->quiet)
            say_outcome(file->path, totals);
    }
    return explain_shortfall(file->path, totals, failure);
}
