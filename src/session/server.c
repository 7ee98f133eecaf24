#include "session/server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"
#include "session/client.h"
#include "session/followers.h"
#include "session/marks.h"
#include "session/protocol.h"

#define HOLDING_STEP_MS 1000
#define READY_FD 3

struct server {
    struct session session;
    struct signals signals;
    struct session_listener listener;
    struct output_file file;
    struct recorder recorder;
    struct followers *followers;
    struct event_layout mark_layout;
    bool told_to_stop, told_to_quit;
};

static void server_deinit(struct server *server)
{
    recorder_deinit(&server->recorder);
    followers_destroyp(&server->followers);
    output_file_deinit(&server->file);
    session_listener_deinit(&server->listener);
    signals_deinit(&server->signals);
    // Leave the lock to be released at exit, so that `stop` waits for the process to end.
    take_descriptor(&server->session.record_fd);
    session_deinit(&server->session);
}

static void answer_save(const struct save *save, struct error *err)
{
    struct session_record record = *(const struct session_record *)save->context;
    record.totals = save->totals;
    record.write_failure = save->write_failure;
    session_answer(save->owner_fd, &record, err);
}

struct awaited_flush {
    int connection;
    struct session_record record;
    struct circular *circular; // Or NULL.
    uint64_t reserved_ns;
};

static void answer_flush(void *context)
{
    AUTO_FREE struct awaited_flush *flush = context;
    uint64_t now_ns = flush->record.totals.elapsed_ns;
    if (flush->circular && flush->reserved_ns)
        circular_reserve(flush->circular, now_ns, now_ns + flush->reserved_ns);
    session_answer(flush->connection, &flush->record, NULL);
    close(flush->connection);
}

static void start_flush(struct server *server, int connection, uint64_t reserved_ns)
{
    recording_flush(server->recorder.recording);
    struct awaited_flush *flush = allocate(1, sizeof(*flush));
    *flush = (struct awaited_flush){connection, server->session.record, server->recorder.circular,
                                    reserved_ns};
    flush->record.totals = recorder_totals(&server->recorder);
    recording_call_resolver(server->recorder.recording, answer_flush, flush);
}

// Handles the requests that are answered at once.
static struct error *handle_request(struct server *server, const struct session_request *request,
                                    int *fd)
{
    switch (request->verb) {
    case SESSION_MARK:
        TRY(session_check_recording(&server->session));
        mark_add(recording_sender(server->recorder.recording), &server->mark_layout, request->text);
        return NULL;
    case SESSION_FOLLOW:
        TRY(session_check_recording(&server->session));
        return followers_add(server->followers, take_descriptor(fd));
    case SESSION_FLUSH:
        return session_check_recording(&server->session);
    case SESSION_QUIT:
        server->told_to_quit = true;
        return NULL;
    case SESSION_STOP:
        server->told_to_stop = true;
        return NULL;
    default:
        return NULL;
    }
}

// Requests that follow a stop wait until the recording is over.
static void serve_requests(struct server *server)
{
    struct session_record *record = &server->session.record;
    while (!server->told_to_stop && !server->told_to_quit) {
        struct session_request request;
        AUTO_CLOSE int fd = -1;
        AUTO_CLOSE int connection = session_listener_next(&server->listener, &request, &fd);
        if (connection < 0)
            return;
        record->totals = recorder_totals(&server->recorder);
        if (recorder_rotates(&server->recorder))
            record->write_failure = periods_failure(&server->recorder.periods, false);
        if (request.verb == SESSION_SAVE)
            saves_add(&server->recorder,
                      (struct save){take_descriptor(&fd), take_descriptor(&connection), answer_save,
                                    record, .extent = request.extent});
        else if (request.verb == SESSION_FLUSH && !server->recorder.has_stopped)
            start_flush(server, take_descriptor(&connection), request.reserved_ns);
        else
            session_answer(connection, record, handle_request(server, &request, &fd));
    }
}

static struct error *enter_state(struct server *server, enum session_state state)
{
    server->session.record.state = state;
    return session_store_record(&server->session);
}

static void identify_file(struct server *server)
{
    struct stat status;
    if (recorder_rotates(&server->recorder)
            ? stat(server->session.record.path, &status) == 0
            : fstat(server->file.fd, &status) == 0 && S_ISREG(status.st_mode)) {
        server->session.record.device = status.st_dev;
        server->session.record.inode = status.st_ino;
    }
}

static struct error *begin(struct server *server, const struct recorder_options *options)
{
    struct session_record *record = &server->session.record;
    bool rotates = options->rotation.period_ns;
    *record = (struct session_record){.version = SESSION_VERSION,
                                      .pid = (uint64_t)getpid(),
                                      .start_unix_ns = clock_read_ns(CLOCK_REALTIME),
                                      .circular_size = rotates ? 0 : options->circular_size};
    snprintf(record->path, sizeof(record->path), "%s", options->path);
    // Truncating drops the list of saves that an earlier session of this name left.
    if (ftruncate(server->session.record_fd, sizeof(*record)) < 0)
        return error_system(errno, "cannot keep session %s", server->session.name);
    TRY(enter_state(server, SESSION_STARTING));
    TRY(signals_init(&server->signals));
    TRY((rotates ? output_file_init_beside : output_file_init)(&server->file, options->path));
    // Circular and rotating sessions open the file only to check that it can be written.
    if (options->circular_size || rotates)
        output_file_deinit(&server->file);

    TRY(recorder_init(&server->recorder, *options, &server->signals, server->file.fd));
    TRY(session_listener_init(&server->listener, &server->session, server->recorder.wake_fd));
    server->followers = followers_create(server->recorder.writer);
    TRY(recorder_start(&server->recorder, &server->file));
    snprintf(record->target, sizeof(record->target), "%s",
             recording_target_description(server->recorder.recording));
    identify_file(server);
    recorder_warn_of_notes(&server->recorder);
    return enter_state(server, SESSION_RECORDING);
}

// Detaches from the caller's standard streams and working directory.
static struct error *leave_caller(const struct server *server)
{
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    AUTO_CLOSE int log = session_open_log(&server->session, O_WRONLY | O_CREAT | O_TRUNC);
    if (nothing < 0 || log < 0 || chdir("/") < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(nothing, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0)
        return error_system(errno, "cannot go into the background");
    // The session continues even if `kerntide start` was interrupted.
    if (write(READY_FD, "", 1) < 0)
        server->recorder.options.warn("kerntide start was interrupted");
    close(READY_FD);
    return NULL;
}

// The recorder also exits if the session's files are removed, as no command could then stop it.
static bool must_leave(struct server *server)
{
    signals_read(&server->signals);
    return server->signals.stop_signal || session_was_removed(&server->session);
}

static void save_for_conditions(struct server *server)
{
    if (server->told_to_quit)
        server->recorder.watcher.firings.count = 0;
    for (struct saved_trace saved; autosave_next(&server->recorder, &saved);) {
        if (saved_list_add(&server->session, &saved))
            continue;
        AUTO_FREE char *text = saved_trace_warning(&saved)
                                   ?: text_format("saved %s for %s, but had no room to list it",
                                                  saved.path, saved.cause);
        server->recorder.options.warn("%s", text);
    }
}

static void record_until_done(struct server *server)
{
    while (!server->told_to_stop && !server->told_to_quit &&
           recorder_continue(&server->recorder, followers_count(server->followers)) &&
           !must_leave(server)) {
        serve_requests(server);
        save_for_conditions(server);
    }
    recorder_stop(&server->recorder);
    followers_dismiss(server->followers);
    save_for_conditions(server);
    recorder_warn_of_notes(&server->recorder);
    server->session.record.totals = recorder_totals(&server->recorder);
}

// If the path is busy, appends the pid: no user is there to choose another, and the trace is only
// in memory.
static struct error *open_last_file(struct server *server)
{
    char *path = server->session.record.path;
    struct error *err = output_file_init(&server->file, path);
    if (!err || err->number != EBUSY)
        return err;
    error_destroy(err);
    output_file_deinit(&server->file);
    AUTO_FREE char *numbered = text_format("%s.%d", path, getpid());
    snprintf(path, sizeof(server->session.record.path), "%s", numbered);
    return output_file_init(&server->file, path);
}

static struct error *finish_file(struct server *server)
{
    // A failure to store the record must not lose the trace. The final `enter_state` reports it.
    error_destroy(enter_state(server, SESSION_FINISHING));
    session_listener_deinit(&server->listener);
    struct recorder *recorder = &server->recorder;
    struct session_record *record = &server->session.record;
    if (record->circular_size)
        TRY(open_last_file(server));
    int failure;
    TRY(recorder_finish(recorder, &server->file, &record->totals, &failure));
    record->write_failure = failure;
    // If this fails, `stop` finds that the file is gone, and prints this warning from the log.
    struct error *err = recorder_restore_file(recorder, &server->file);
    if (err)
        recorder->options.warn("%s", err->message);
    error_destroy(err);
    identify_file(server);
    return enter_state(server, SESSION_FINISHED);
}

static void hold_until_done(struct server *server)
{
    error_destroy(enter_state(server, SESSION_HOLDING));
    while (!server->told_to_quit && !must_leave(server)) {
        if (!server->told_to_stop)
            poll(&(struct pollfd){server->recorder.wake_fd, POLLIN}, 1, HOLDING_STEP_MS);
        server->told_to_stop = false;
        serve_requests(server);
        saves_advance(&server->recorder, 0);
    }
}

static void warn_of_predecessor(const struct session *dead, const struct recorder_options *options)
{
    AUTO_FREE char *death = describe_death(dead);
    bool in_the_way = dead->record.inode && !session_rotates(dead) &&
                      text_equal(dead->record.path, options->path);
    if (dead->record.version)
        options->warn("an earlier %s%s", death,
                      in_the_way ? "; it gets the ending .old when this one's takes its place"
                                 : "");
}

static struct error *serve(const char *name, const struct recorder_options *options,
                           const struct session_companion *companion, int pipe_fd)
{
    if (setsid() < 0 || dup2(pipe_fd, READY_FD) < 0)
        return error_system(errno, "cannot go into the background");
    // An inherited pipe would keep its reader waiting until the session ends.
    closefrom(READY_FD + 1);
    CLEANUP(server_deinit)
    struct server server = {SESSION_NONE, {.fd = -1}, {.fd = -1}, OUTPUT_FILE_NONE};
    TRY(session_init_claimed(&server.session, name));
    warn_of_predecessor(&server.session, options);
    struct error *err = companion ? companion->start(companion->context) : NULL;
    err = err ?: begin(&server, options) ?: leave_caller(&server);
    if (err) {
        session_remove(&server.session);
        return err;
    }

    record_until_done(&server);
    if (server.session.record.circular_size)
        hold_until_done(&server);
    if (!server.told_to_quit)
        return finish_file(&server);
    if (recorder_rotates(&server.recorder))
        periods_finish(&server.recorder, true);
    session_remove(&server.session);
    return NULL;
}

// A recorder that failed to start has printed the reason, unless it was killed.
static struct error *wait_for_failure(pid_t recorder, int *status)
{
    int wait_status = 0;
    waitpid(recorder, &wait_status, 0);
    if (!WIFEXITED(wait_status))
        return error_failure("the recorder was killed as it started: %s",
                             strsignal(WTERMSIG(wait_status)));
    *status = WEXITSTATUS(wait_status) ?: EXIT_FAILURE;
    return NULL;
}

struct error *session_start(const char *name, const struct recorder_options *options,
                            const struct session_companion *companion, int *status, bool *ret_is_on)
{
    *ret_is_on = false;
    int ready[2];
    signal(SIGCHLD, SIG_DFL);
    pid_t recorder = pipe2(ready, O_CLOEXEC) < 0 ? -1 : fork();
    if (recorder < 0)
        return error_system(errno, "cannot start a recorder");
    if (recorder == 0)
        return serve(name, options, companion, ready[1]);
    close(ready[1]);
    AUTO_CLOSE int ready_fd = ready[0];
    *ret_is_on = read(ready_fd, &(char){0}, 1) == 1;
    return *ret_is_on ? NULL : wait_for_failure(recorder, status);
}
