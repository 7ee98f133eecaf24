#include "cli/messages.h"
#include "cli/session/client.h"
#include "cli/session/saved_list.h"

static struct error *run(int count, char **arguments, int *status)
{
    bool quiet = false;
    AUTO_VECTOR struct cli_options options = {0};
    add_quiet_option(&options, &quiet);
    const char *name = NULL;
    TRY(parse_session_command(&cancel_command, &options, count, arguments, &name));
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    TRY(session_init(&session, name));
    TRY(ask_or_take_over(&session, SESSION_QUIT, -1));
    if (session.record.state == SESSION_DEAD) {
        AUTO_FREE char *death = describe_death(&session);
        say_saved_list(&session, quiet);
        say_warning("%s", death);
        session_remove(&session);
        return NULL;
    }
    // The recorder removes the session as it exits, and this is only to wait for that.
    if (session_is_live(&session))
        TRY(wait_until_quit(&session));
    session_remove(&session);
    say_saved_list(&session, quiet);
    TRY(remove_session_file(&session));
    if (!quiet)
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
