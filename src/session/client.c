#include "session/client.h"

#include <errno.h>
#include <fcntl.h>

#include "base/text.h"
#include "import/symbolize/symbolize.h"
#include "os/file.h"
#include "os/temporary_file.h"
#include "rotation/folder.h"
#include "trace_file/input_file.h"

char *absolute_path(const char *path)
{
    const char *name = path_base_name(path);
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    int failure = pinned_path_init(&pinned, path);
    AUTO_FREE char *directory = pinned_path_beside(&pinned, ".");
    AUTO_FREE char *real = failure ? NULL : realpath(directory, NULL);
    // The file cannot be created either, and that failure will give the reason.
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
            return error_failure("%s is the %s of session %s; name another with -o", path,
                                 session_rotates(&other) ? "folder" : "file", *name);
    }
    return NULL;
}

// Sends a request to a live recorder. If there is none, or it exits without answering, waits until
// it has gone and takes the session's lock. The session is then no longer live.
static struct error *ask_for_part_or_take_over(struct session *session, enum session_verb verb,
                                               struct copy_extent extent, int fd)
{
    if (session_is_live(session)) {
        struct error *err = verb == SESSION_SAVE ? session_ask_for_copy(session, extent, fd)
                                                 : session_ask(session, verb, NULL, fd);
        if (!err || err->number != ECONNRESET)
            return err;
        error_destroy(err);
        // A child process writes the save, and can die while the recorder lives.
        if (verb == SESSION_SAVE && succeeds(session_ask(session, SESSION_DESCRIBE, NULL, -1)))
            return error_failure("the process that was saving session %s died; see whether memory "
                                 "ran out, and try again",
                                 session->name);
    }
    return session_take_over(session);
}

static struct error *ask_or_take_over(struct session *session, enum session_verb verb, int fd)
{
    return ask_for_part_or_take_over(session, verb, (struct copy_extent){0}, fd);
}

static bool is_session_file(const struct session *session, const struct stat *status)
{
    return status->st_dev == session->record.device && status->st_ino == session->record.inode;
}

// Opens the file that a session has written, if it is still where it was.
static struct error *open_session_file(const struct session *session, int *ret_fd)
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

// Does nothing if the file has been moved or replaced.
static struct error *remove_session_file(const struct session *session)
{
    const char *path = session->record.path;
    struct stat status;
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    if (!pinned_path_init(&pinned, path) && lstat(pinned.path, &status) == 0 &&
        is_session_file(session, &status) && unlink(pinned.path) < 0)
        return error_system(errno, "cannot remove %s", path);
    return NULL;
}

// Copies a trace to `fd`, with the source lines that its recorder has not added.
static struct error *copy_with_details(struct trace_reader *reader, int fd)
{
    CLEANUP(trace_reader_destroyp) struct trace_reader *owned = reader;
    CLEANUP(symbol_search_destroyp) struct symbol_search *search = NULL;
    CLEANUP(symbolize_outcome_deinit) struct symbolize_outcome outcome = {0};
    TRY(symbol_search_create(&(struct symbol_options){0}, &search));
    return symbolize_copy(take_pointer(owned), fd,
                          &(struct symbolize_request){search, .frugal = true}, &outcome);
}

struct error *add_missing_details(void *context, struct trace_reader **reader)
{
    AUTO_CLOSE int fd = temporary_file_open();
    if (fd < 0)
        return temporary_file_failure(errno);
    TRY(copy_with_details(take_pointer(*reader), fd));
    return trace_reader_create(fd, "the latest period", reader);
}

// Fills `file` with all the periods in the session's folder, and publishes it.
static struct error *join_periods(struct session *session, struct output_file *file)
{
    CLEANUP(period_folder_deinit) struct period_folder folder = {0};
    CLEANUP(trace_writer_destroyp) struct trace_writer *writer = NULL;
    struct totals joined, *totals = &session->record.totals;
    TRY(period_folder_init(&folder, session->record.path, (struct folder_choice){session->name}));
    TRY(trace_writer_create(file->fd, 0, &writer));
    TRY(period_folder_join(&folder, &(struct folder_request){.complete = add_missing_details},
                           writer, &joined));
    totals->elapsed_ns = joined.elapsed_ns;
    totals->samples = joined.samples;
    totals->events = joined.events;
    totals->trace_size = joined.trace_size;
    return output_file_publish(file);
}

// Fills `file` with what a session that is no longer live has left, and publishes it.
static struct error *copy_session_file(const struct session *session, struct output_file *file)
{
    AUTO_CLOSE int fd = -1;
    TRY(open_session_file(session, &fd));
    if (session->record.state == SESSION_FINISHED) {
        TRY(output_file_copy(file, fd));
        return output_file_publish(file);
    }
    struct trace_reader *reader;
    TRY(trace_reader_create(fd, session->record.path, &reader));
    TRY(copy_with_details(reader, file->fd));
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

struct error *session_flush(struct session *session)
{
    return ask_or_take_over(session, SESSION_FLUSH, -1);
}

static struct error *check_something_is_left(const struct session *session)
{
    if (session->record.state != SESSION_DEAD || session->record.inode)
        return NULL;
    AUTO_FREE char *death = describe_death(session);
    return error_failure("%s; clear it with: kerntide cancel %s", death, session->name);
}

struct error *session_open_trace(struct session *session, struct copy_extent extent, int *ret_fd)
{
    AUTO_CLOSE int fd = temporary_file_open();
    if (fd < 0)
        return temporary_file_failure(errno);
    TRY(ask_for_part_or_take_over(session, SESSION_SAVE, extent, fd));
    TRY(check_something_is_left(session));
    if (!session_is_live(session))
        return open_session_file(session, ret_fd);
    *ret_fd = take_descriptor(&fd);
    return NULL;
}

struct error *session_save(struct session *session, struct output_file *file)
{
    if (session_rotates(session)) {
        TRY(session_flush(session));
        return join_periods(session, file);
    }
    TRY(ask_or_take_over(session, SESSION_SAVE, file->fd));
    TRY(check_something_is_left(session));
    return session_is_live(session) ? output_file_publish(file) : copy_session_file(session, file);
}

// The recorder is told to quit only once its whole trace is saved, so a full disk loses nothing.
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

// `file` may be NULL. After a failure the session stays for a retry, unless its file has gone.
static struct error *collect_file(const struct session *session, struct output_file *file)
{
    AUTO_CLOSE int fd = -1;
    struct error *err = file                    ? move_file(session, file)
                        : session->record.inode ? open_session_file(session, &fd)
                                                : NULL;
    if (!err || err->number == ENOENT)
        session_remove(session);
    return err;
}

static struct error *collect_dead(const struct session *session, struct output_file *file)
{
    AUTO_FREE char *death = describe_death(session);
    AUTO_FREE char *destination = file ? absolute_path(file->path) : NULL;
    session_remove(session);
    if (!file || !session->record.inode || text_equal(destination, session->record.path))
        return error_failure("%s", death);
    struct error *err = copy_session_file(session, file);
    return err ? error_context(err, "session %s died", session->name)
               : error_failure("%s, and so does %s", death, file->path);
}

// `file` may be NULL. The folder stays in any case.
static struct error *collect_folder(struct session *session, struct output_file *file)
{
    AUTO_FREE char *death = describe_death(session);
    session_remove(session);
    struct error *err = file ? join_periods(session, file) : NULL;
    if (err)
        return error_advice(err, "the traces are still in %s", session->record.path);
    return session->record.state == SESSION_DEAD ? error_failure("%s", death) : NULL;
}

struct error *session_stop(struct session *session, struct output_file *file)
{
    TRY(ask_or_take_over(session, SESSION_STOP, -1));
    if (session_is_live(session))
        TRY(file && session->record.circular_size ? collect_from_memory(session, file)
                                                  : session_take_over(session));
    if (session_is_live(session))
        return NULL;
    if (session_rotates(session))
        return collect_folder(session, file);
    return session->record.state == SESSION_DEAD ? collect_dead(session, file)
                                                 : collect_file(session, file);
}

struct error *session_cancel(struct session *session)
{
    TRY(ask_or_take_over(session, SESSION_QUIT, -1));
    bool had_died = session->record.state == SESSION_DEAD;
    // The recorder removes the session as it exits. Taking the lock only waits for that exit.
    struct error *err = session_is_live(session) ? session_take_over(session) : NULL;
    if (err && err->number == ETIMEDOUT)
        return err;
    error_destroy(err);
    session_remove(session);
    if (had_died)
        return NULL;
    session->record.state = SESSION_FINISHED;
    return session_rotates(session) ? NULL : remove_session_file(session);
}
