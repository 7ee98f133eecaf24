#include "cli/session/client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/text.h"
#include "import/symbolize/symbolize.h"
#include "os/file.h"
#include "trace_file/input_file.h"

struct error *parse_session_command(const struct cli_command *command,
                                    const struct cli_options *options, int count, char **arguments,
                                    const char **ret_name)
{
    struct operands operands;
    TRY(parse_options(command, options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (!operands.count)
        return error_usage("name the session to %s; kerntide sessions lists them", command->name);
    if (operands.count > 1)
        return error_usage("'%s' is one word too many; write: kerntide %s %s", operands.items[1],
                           command->name, command->usage);
    *ret_name = operands.items[0];
    return NULL;
}

void add_quiet_option(struct cli_options *options, bool *quiet)
{
    add_options(options,
                {"quiet", 'q', NULL, "Print only warnings and errors", option_flag, quiet});
}

char *absolute_path(const char *path)
{
    const char *name = path_base_name(path);
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    int failure = pinned_path_init(&pinned, path);
    AUTO_FREE char *directory = pinned_path_beside(&pinned, ".");
    AUTO_FREE char *real = failure ? NULL : realpath(directory, NULL);
    // Then it cannot be created either, and that will say why.
    if (!real)
        return text_copy(path);
    return text_format("%s/%s", text_equal(real, "/") ? "" : real, name);
}

struct error *check_path_is_free(const char *path, const char *except)
{
    AUTO_FREE char *absolute = absolute_path(path);
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector names = {0};
    TRY(session_list(&arena, &names));
    vector_for_each (name, &names) {
        if (except && text_equal(*name, except))
            continue;
        CLEANUP(session_deinit) struct session other = SESSION_NONE;
        error_destroy(session_init(&other, *name));
        if (other.record.inode && other.record.state != SESSION_DEAD &&
            text_equal(other.record.path, absolute))
            return error_failure("%s is the file of session %s; name another with -o", path, *name);
    }
    return NULL;
}

static bool session_answers(struct session *session)
{
    struct error *err = session_ask(session, SESSION_DESCRIBE, NULL, -1);
    bool answers = !err;
    error_destroy(err);
    return answers;
}

struct error *ask_or_take_over(struct session *session, enum session_verb verb, int fd)
{
    if (session_is_live(session)) {
        struct error *err = session_ask(session, verb, NULL, fd);
        if (!err || err->number != ECONNRESET)
            return err;
        error_destroy(err);
        // A save is written by another process, which can die alone.
        if (verb == SESSION_SAVE && session_answers(session))
            return error_failure("the process that was saving session %s died; see whether memory "
                                 "ran out, and try again",
                                 session->name);
    }
    return session_take_over(session);
}

struct error *wait_until_quit(struct session *session)
{
    struct error *err = session_take_over(session);
    if (err && err->number == ETIMEDOUT)
        return err;
    error_destroy(err);
    return NULL;
}

static bool is_session_file(const struct session *session, const struct stat *status)
{
    return status->st_dev == session->record.device && status->st_ino == session->record.inode;
}

struct error *open_session_file(const struct session *session, int *ret_fd)
{
    const char *path = session->record.path;
    if (!session->record.inode)
        return error_failure("session %s wrote to %s, which cannot be read back; leave out -o",
                             session->name, path);
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    struct stat status;
    if (fd < 0 && errno != ENOENT)
        return error_system(errno, "cannot open %s", path);
    if (fd < 0 || fstat(fd, &status) < 0 || !is_session_file(session, &status)) {
        struct error *err = error_failure(
            "%s, the file of session %s, was moved, removed or replaced; if it was moved, the "
            "trace is in its new place",
            path, session->name);
        err->number = ENOENT;
        return err;
    }
    *ret_fd = take_descriptor(&fd);
    return NULL;
}

struct error *remove_session_file(const struct session *session)
{
    const char *path = session->record.path;
    struct stat status;
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    if (!pinned_path_init(&pinned, path) && lstat(pinned.path, &status) == 0 &&
        is_session_file(session, &status) && unlink(pinned.path) < 0)
        return error_system(errno, "cannot remove %s", path);
    return NULL;
}

struct error *copy_session_file(const struct session *session, struct output_file *file)
{
    AUTO_CLOSE int fd = -1;
    TRY(open_session_file(session, &fd));
    if (session->record.state == SESSION_FINISHED) {
        TRY(output_file_copy(file, fd));
        return output_file_publish(file);
    }
    // Its recorder did not live to add the lines.
    CLEANUP(symbol_search_destroyp) struct symbol_search *search = NULL;
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    CLEANUP(symbolize_outcome_deinit) struct symbolize_outcome outcome = {0};
    TRY(symbol_search_create(&(struct symbol_options){0}, &search));
    TRY(trace_reader_create(fd, session->record.path, &reader));
    TRY(symbolize_copy(reader, file->fd, &(struct symbolize_request){search, .frugal = true},
                       &outcome));
    return output_file_publish(file);
}

struct error *explain_partial_copy(const struct session *session, const char *path,
                                   const char *verb)
{
    int failure = (int)session->record.write_failure;
    AUTO_FREE char *remedy =
        failure == EFBIG ? text_format("raise the limit with prlimit --fsize=unlimited --pid %d",
                                       (int)session->record.pid)
                         : text_copy("choose another disk");
    return error_advice(
        error_system(failure, "cannot write all of %s", path),
        "it holds the newest part, and session %s still has the whole; %s, and run: "
        "kerntide %s %s -o FILE",
        session->name, remedy, verb, session->name);
}

char *describe_death(const struct session *session)
{
    const struct session_record *record = &session->record;
    if (record->inode)
        return text_format("session %s died; %s is kept, and holds all but its last second",
                           session->name, record->path);
    return text_format("session %s died, and left no file%s", session->name,
                       record->circular_size ? ", as its trace was in memory" : "");
}

void say_session_log(const struct session *session)
{
    AUTO_CLOSE int fd = session_open_log(session, O_RDONLY);
    AUTO_VECTOR struct buffer log = {0};
    // It has been made safe for a terminal already.
    if (fd >= 0 && !file_read_rest(fd, &log))
        fputs(buffer_text(&log), stderr);
}
