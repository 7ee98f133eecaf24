#include <errno.h>

#include "base/text.h"
#include "cli/outcome.h"
#include "cli/record_options.h"
#include "cli/session/client.h"
#include "cli/session/saved_list.h"
#include "os/file.h"
#include "trace_writer/writer.h"

// The recorder is let go only once all of its trace is safe, so a full disk costs nothing.
static struct error *collect_from_memory(struct session *session, struct output_file *file)
{
    struct error *err = ask_or_take_over(session, SESSION_SAVE, file->fd);
    if (!err && !session_is_live(session))
        return NULL;
    err = err ?: output_file_publish(file);
    if (err)
        return error_advice(err, "session %s has stopped, but keeps its trace", session->name);
    if (session->record.write_failure)
        return NULL;
    say_session_log(session);
    const struct session_record saved = session->record;
    error_destroy(session_ask(session, SESSION_QUIT, NULL, -1));
    error_destroy(session_take_over(session));
    session_remove(session);
    session->record = saved;
    return NULL;
}

static struct error *move_file(const struct session *session, struct output_file *file)
{
    AUTO_CLOSE int fd = -1;
    TRY(open_session_file(session, &fd));
    AUTO_FREE char *destination = absolute_path(file->path);
    if (text_equal(destination, session->record.path))
        return NULL;
    struct error *err = output_file_link(file, fd) ?: output_file_publish(file);
    if (err)
        return error_advice(err, "the trace is still in %s", session->record.path);
    return remove_session_file(session);
}

// `file` may be NULL. The session stays, to be tried again, unless its file has gone.
static struct error *collect_file(const struct session *session, struct output_file *file)
{
    AUTO_CLOSE int fd = -1;
    struct error *err = file                    ? move_file(session, file)
                        : session->record.inode ? open_session_file(session, &fd)
                                                : NULL;
    if (!err || err->number == ENOENT) {
        say_session_log(session);
        session_remove(session);
    }
    return err;
}

static struct error *bury(const struct session *session, struct output_file *file)
{
    AUTO_FREE char *death = describe_death(session);
    AUTO_FREE char *destination = file ? absolute_path(file->path) : NULL;
    say_session_log(session);
    session_remove(session);
    if (!file || !session->record.inode || text_equal(destination, session->record.path))
        return error_failure("%s", death);
    struct error *err = copy_session_file(session, file);
    return err ? error_context(err, "session %s died", session->name)
               : error_failure("%s, and so does %s", death, file->path);
}

// `file` may be NULL, unless the trace is in memory.
static struct error *stop(struct session *session, struct output_file *file)
{
    TRY(ask_or_take_over(session, SESSION_STOP, -1));
    if (session_is_live(session))
        TRY(file && session->record.circular_size ? collect_from_memory(session, file)
                                                  : session_take_over(session));
    if (session_is_live(session))
        return NULL;
    return session->record.state == SESSION_DEAD ? bury(session, file)
                                                 : collect_file(session, file);
}

static struct error *run(int count, char **arguments, int *status)
{
    const char *path = NULL;
    bool quiet = false;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options, {"output", 'o', "FILE",
                           "Put the trace here instead; an older one is kept as FILE.old",
                           option_trace_path, &path});
    add_quiet_option(&options, &quiet);
    const char *name = NULL;
    TRY(parse_session_command(&stop_command, &options, count, arguments, &name));
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    TRY(session_init(&session, name));
    AUTO_FREE char *own_path = text_copy(session.record.path);
    if (!path && session.record.circular_size && session_is_live(&session) &&
        session.record.state != SESSION_FINISHING)
        path = own_path;
    // A recorder has the name of its file until it has gone.
    AUTO_FREE char *destination = path ? absolute_path(path) : NULL;
    bool is_moving = path && !(session.record.inode && text_equal(destination, own_path));

    // First, so that a mistake in the path does not stop the session.
    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    if (is_moving)
        TRY(check_path_is_free(path, session.name) ?: output_file_init(&file, path));
    struct error *err = stop(&session, is_moving ? &file : NULL);
    say_saved_list(&session, quiet);
    TRY(err);
    path = path ?: session.record.path;
    int failure = (int)session.record.write_failure;
    say_losses(session.record.totals, failure && !session.record.circular_size);
    if (!quiet && failure != TRACE_FILE_CHANGED)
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
