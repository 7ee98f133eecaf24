#include "cli/messages.h"
#include "cli/outcome.h"
#include "cli/record_options.h"
#include "cli/session/client.h"

static struct error *save_remains(const struct session *session, struct output_file *file)
{
    AUTO_FREE char *death = describe_death(session);
    if (!session->record.inode)
        return error_failure("%s; clear it with: kerntide cancel %s", death, session->name);
    TRY(copy_session_file(session, file));
    say_warning("%s, and so does %s", death, file->path);
    return NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    const char *path = NULL;
    bool quiet = false;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options, {"output", 'o', "FILE", "The trace; an older one is kept as FILE.old",
                           option_trace_path, &path});
    add_quiet_option(&options, &quiet);
    const char *name = NULL;
    TRY(parse_session_command(&save_command, &options, count, arguments, &name));
    if (!path)
        return error_usage("save needs a file; write: kerntide save %s -o FILE", name);
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    TRY(session_init(&session, name));
    TRY(check_path_is_free(path, NULL));

    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    TRY(output_file_init(&file, path));
    TRY(ask_or_take_over(&session, SESSION_SAVE, file.fd));
    if (session.record.state == SESSION_DEAD)
        return save_remains(&session, &file);
    TRY(session_is_live(&session) ? output_file_publish(&file)
                                  : copy_session_file(&session, &file));
    say_losses(session.record.totals,
               session.record.write_failure && !session.record.circular_size);
    if (!quiet)
        say_outcome(path, session.record.totals);
    return session_is_live(&session) && session.record.write_failure
               ? explain_partial_copy(&session, path, "save")
               : NULL;
}

const struct cli_command save_command = {
    .name = "save",
    .summary = "Write what a session has so far, and let it go on",
    .usage = "SESSION -o FILE",
    .description = "Writes a complete trace of everything up to now, or of as much as a circular\n"
                   "session still holds. Nothing is taken out of the session, and recording does\n"
                   "not pause.",
    .examples = "  kerntide save flight -o stall.tide\n",
    .run = run,
};
