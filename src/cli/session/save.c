#include "cli/messages.h"
#include "cli/outcome.h"
#include "cli/session/options.h"
#include "session/client.h"

static struct error *run(int count, char **arguments, int *status)
{
    struct session_options options;
    TRY(session_options_parse(&save_command, "The trace; an older one is kept as FILE.old", count,
                              arguments, &options));
    const char *name = options.name, *path = options.path;
    if (!path)
        return error_usage("save needs a file; write: kerntide save %s -o FILE", name);
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    TRY(session_init(&session, name));
    TRY(check_path_is_free(path, NULL));

    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    TRY(output_file_init(&file, path));
    TRY(session_save(&session, &file));
    if (session.record.state == SESSION_DEAD) {
        AUTO_FREE char *death = describe_death(&session);
        say_warning("%s, and so does %s", death, path);
        return NULL;
    }
    say_losses(session.record.totals,
               session.record.write_failure && !session.record.circular_size);
    if (!options.quiet)
        say_outcome(path, session.record.totals);
    if (session_rotates(&session) && session.record.write_failure)
        return error_advice(error_system((int)session.record.write_failure,
                                         "%s lacks what session %s could not write to %s", path,
                                         name, session.record.path),
                            "free some space there");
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
