
#include <fcntl.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/outcome.h"
#include "cli/session/options.h"
#include "os/file.h"
#include "session/client.h"
#include "trace_writer/writer.h"

static struct error *run(int count, char **arguments, int *status)
{
    struct session_options options;
    TRY(session_options_parse(&stop_command,
                              "Put the trace here instead; an older one is kept as FILE.old", count,
                              arguments, &options));
    const char *path = options.path;
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    TRY(session_init(&session, options.name));
    AUTO_FREE char *own_path = text_copy(session.record.path);
    if (!path && session.record.circular_size && session_is_live(&session) &&
        session.record.state != SESSION_FINISHING)
        path = own_path;
    // The recorder locks its file's name until it exits, so that path is not opened here.
    AUTO_FREE char *destination = path ? absolute_path(path) : NULL;
    bool is_moving = path && !(session.record.inode && text_equal(destination, own_path));

    // Open the file first, so that a mistake in the path does not stop the session.
    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    if (is_moving)
        TRY(check_path_is_free(path, session.name) ?: output_file_init(&file, path));
    AUTO_CLOSE int log_fd = session_open_log(&session, O_RDONLY);
    struct error *err = session_stop(&session, is_moving ? &file : NULL);
    // The recorder has already made its log safe for a terminal.
    AUTO_VECTOR struct buffer log = {0};
    if (session_was_removed(&session) && log_fd >= 0 && !file_read_rest(log_fd, &log))
        fputs(buffer_text(&log), stderr);
    say_saved_list(&session, options.quiet);
    TRY(err);
    path = path ?: session.record.path;
    int failure = (int)session.record.write_failure;
    say_losses(session.record.totals, failure && !session.record.circular_size);
    if (!options.quiet && failure != TRACE_FILE_CHANGED)
        say_outcome(path, session.record.totals);
    if (failure && session_is_live(&session))
        return explain_partial_copy(&session, path, "stop");
    return explain_shortfall(path, session.record.totals, failure);
}

const struct cli_command stop_command = {
    .name = "stop",
    .summary = "End a session, and complete its trace",
    .usage = "SESSION [-o FILE]",
    .description = "Returns when the trace is complete, with its names and source lines. It also\n"
                   "collects a session that has ended by itself. The exit status is 1 if the\n"
                   "session had died, in which case its file is kept as it is.",
    .examples = "  kerntide stop web\n"
                "  kerntide stop flight -o last-minute.tide\n",
    .run = run,
};
