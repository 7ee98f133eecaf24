#include <inttypes.h>

#include "analysis/command_ending.h"
#include "cli/messages.h"
#include "cli/recorder.h"
#include "cli/repeated_runs.h"

static struct error *record_once(const struct record_options *options, const char *path,
                                 struct signals *signals, struct recorder_result *ret)
{
    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    TRY(output_file_init(&file, path));
    return run_recorder(options, &file, signals, RECORDER_THEN_EXITS, ret);
}

static struct error *record(const struct record_options *options, struct recorder_result *last)
{
    CLEANUP(signals_deinit) struct signals signals = {.fd = -1};
    TRY(signals_init(&signals));
    if (!options->repeat)
        return record_once(options, options->path, &signals, last);

    CLEANUP(name_claim_deinit) struct name_claim claim = {0};
    TRY(claim_repeated_runs(options->path, &claim));
    // A recording stops ignoring SIGCHLD, but each run's command is to inherit what the first did.
    struct sigaction on_child;
    sigaction(SIGCHLD, NULL, &on_child);
    for (uint64_t run = 1; run <= options->repeat; run++) {
        sigaction(SIGCHLD, &on_child, NULL);
        AUTO_FREE char *path = repeated_run_path(options->path, run);
        // However this set ends, no run of an earlier one may be taken for part of it. That set can
        // have gaps, which this one fills. It is left alone until one run has been recorded.
        if (run > 1)
            retire_other_runs(options->path, run);
        TRY(record_once(options, path, &signals, last));
        if (run == 1)
            retire_other_runs(options->path, 1);
        signals_read(&signals);
        if (command_failed(&last->end) || signals.stop_signal) {
            say_warning("stopped after run %" PRIu64 " of %" PRIu64
                        ", as %s; compare does not pass %s, so record the set again",
                        run, options->repeat,
                        signals.stop_signal ? "it was interrupted" : "the command failed", path);
            last->status = last->status ?: 128 + signals.stop_signal;
            return NULL;
        }
    }
    if (!options->quiet)
        say("next: kerntide compare OLD.tide --vs %s", options->path);
    return NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(record_options_deinit) struct record_options options = {0};
    struct error *err = record_options_parse(&options, count, arguments);
    if (err && !options.is_refused)
        return err;
    if (options.dry_run)
        return show_plan(&options);
    struct recorder_result last = {0};
    err = err ?: record(&options, &last);
    *status = last.status;
    if (err && options.plan.command && err->kind != ERROR_USAGE)
        *status = err->kind == ERROR_COMMAND_NOT_FOUND        ? EXIT_COMMAND_NOT_FOUND
                  : err->kind == ERROR_COMMAND_NOT_EXECUTABLE ? EXIT_COMMAND_NOT_EXECUTABLE
                                                              : EXIT_RECORDER_FAILED;
    return err;
}

const struct cli_command record_command = {
    .name = "record",
    .summary = "Sample a command, running processes or the whole system",
    .usage = "[OPTIONS] (-- COMMAND... | -p PID,... | -n NAME | -a)",
    .description = "Samples the call stacks of a command, with all its threads and children, of\n"
                   "running processes, or of the whole system. It stops when they end, or at\n"
                   "Ctrl-C. The trace holds its own symbols, and opens on any machine. The exit\n"
                   "status is the command's.",
    .examples = "  kerntide record -- ./program --its-option\n"
                "  kerntide record -n nginx --duration 10s -o nginx.tide\n"
                "  sudo kerntide record -a --profile driver --symbols ~/mydriver -- ./load\n",
    .run = run,
};
