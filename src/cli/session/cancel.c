#include "cli/messages.h"
#include "cli/outcome.h"
#include "cli/session/options.h"
#include "session/client.h"

static struct error *run(int count, char **arguments, int *status)
{
    struct session_options options;
    TRY(session_options_parse(&cancel_command, NULL, count, arguments, &options));
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    TRY(session_init(&session, options.name));
    struct error *err = session_cancel(&session);
    say_saved_list(&session, options.quiet);
    TRY(err);
    AUTO_FREE char *death = describe_death(&session);
    if (session.record.state == SESSION_DEAD)
        say_warning("%s", death);
    else if (!options.quiet && session_rotates(&session))
        say("session %s is cancelled; the periods that it had completed stay in %s", session.name,
            session.record.path);
    else if (!options.quiet)
        say("session %s is cancelled, and its trace discarded", session.name);
    return NULL;
}

const struct cli_command cancel_command = {
    .name = "cancel",
    .summary = "End a session, and discard its trace",
    .usage = "SESSION",
    .description =
        "Ends the session, and removes the file that it was recording to. What has been\n"
        "saved from it stays, and so does the file of a session that has died.",
    .examples = "  kerntide cancel flight\n",
    .run = run,
};
