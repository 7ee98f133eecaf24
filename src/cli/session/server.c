#include "cli/session/server.h"

#include <errno.h>
#include <fcntl.h>

#include "base/text.h"
#include "capture/session/control.h"
#include "capture/session/followers.h"
#include "capture/session/marks.h"
#include "cli/messages.h"
#include "cli/session/client.h"
#include "cli/session/saved_list.h"
#include "cli/triggers/autosave.h"
#include "os/clock.h"
#include "os/file.h"

#define HOLDING_STEP_MS 1000

struct server {
    struct session session;
    struct signals signals;
    struct control control;
    struct output_file file;
    struct recorder recorder;
    struct followers *followers;
    struct saves saves;
    struct autosave autosave;
    struct marks marks;
    bool told_to_stop, told_to_quit;
};

static void server_deinit(struct server *server)
{
    recorder_deinit(&server->recorder);
    followers_destroyp(&server->followers);
    autosave_deinit(&server->autosave);
    saves_deinit(&server->saves);
    output_file_deinit(&server->file);
    control_deinit(&server->control);
    signals_deinit(&server->signals);
    // The lock goes with the process, which is what `stop` waits for.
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

// For all but a save, which is answered when it is done.
static struct error *obey(struct server *server, struct control_request *request)
{
    switch (request->asked.verb) {
    case SESSION_MARK:
        TRY(session_check_recording(&server->session));
        marks_add(&server->marks, recording_capture(server->recorder.recording),
                  request->asked.text);
        return NULL;
    case SESSION_FOLLOW:
        TRY(session_check_recording(&server->session));
        return followers_add(server->followers, take_descriptor(&request->fd));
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

// What comes after a stop is left until the recording is over.
static void serve_requests(struct server *server)
{
    struct session_record *record = &server->session.record;
    struct control_request request;
    while (!server->told_to_stop && !server->told_to_quit &&
           control_next(&server->control, &request)) {
        record->totals = recorder_totals(&server->recorder);
        if (request.asked.verb == SESSION_SAVE)
            saves_add(&server->saves,
                      (struct save){take_descriptor(&request.fd),
                                    take_descriptor(&request.connection), answer_save, record});
        else
            session_answer(request.connection, record, obey(server, &request));
        control_request_deinit(&request);
    }
    saves_advance(&server->saves);
}

static struct error *enter_state(struct server *server, enum session_state state)
{
    server->session.record.state = state;
    return session_store_record(&server->session);
}

static void identify_file(struct server *server)
{
    struct stat status;
    if (fstat(server->file.fd, &status) == 0 && S_ISREG(status.st_mode)) {
        server->session.record.device = status.st_dev;
        server->session.record.inode = status.st_ino;
    }
}

static void describe_session(struct server *server, const struct record_options *options)
{
    struct session_record *record = &server->session.record;
    *record = (struct session_record){.version = SESSION_VERSION,
                                      .pid = (uint64_t)getpid(),
                                      .start_unix_ns = clock_read_ns(CLOCK_REALTIME),
                                      .circular_size = options->circular_size};
    snprintf(record->path, sizeof(record->path), "%s", options->path);
}

static struct error *begin(struct server *server, const struct record_options *options)
{
    struct session_record *record = &server->session.record;
    describe_session(server, options);
    TRY(saved_list_clear(&server->session));
    TRY(enter_state(server, SESSION_STARTING));
    TRY(signals_init(&server->signals));
    TRY(saves_init(&server->saves, &server->recorder));
    TRY(control_init(&server->control, &server->session));
    TRY(control_watch(&server->control, server->signals.fd));
    TRY(control_watch(&server->control, server->saves.hold.fd));
    TRY(output_file_init(&server->file, options->path));
    // A circular session only has to know that it could write there.
    if (options->circular_size)
        output_file_deinit(&server->file);

    TRY(recorder_init(&server->recorder, options, server->file.fd));
    TRY(autosave_init(&server->autosave, &server->saves, options->path));
    server->followers = followers_create(server->recorder.writer);
    TRY(recorder_start(&server->recorder, &server->signals));
    recording_wake_on(server->recorder.recording, server->control.fd);
    snprintf(record->target, sizeof(record->target), "%s",
             recording_capture(server->recorder.recording)->target->description);
    if (!options->circular_size)
        TRY(output_file_publish(&server->file));
    identify_file(server);
    return enter_state(server, SESSION_RECORDING);
}

static void say_notes(const struct server *server)
{
    vector_for_each (note, recording_notes(server->recorder.recording))
        say_warning("%s", *note);
}

// Nor is its directory kept busy.
static struct error *leave_caller(const struct server *server, int ready_fd)
{
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    AUTO_CLOSE int log = session_open_log(&server->session, O_WRONLY | O_CREAT | O_TRUNC);
    if (nothing < 0 || log < 0 || chdir("/") < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(nothing, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0)
        return error_system(errno, "cannot go into the background");
    // If the caller was interrupted, the session is there to be listed all the same.
    if (write(ready_fd, "", 1) < 0)
        say_warning("kerntide start was interrupted");
    close(ready_fd);
    return NULL;
}

// Without its files, nobody could ever stop it.
static bool must_leave(struct server *server)
{
    signals_read(&server->signals);
    return server->signals.stop_signal || session_was_removed(&server->session);
}

static void save_for_conditions(struct server *server)
{
    if (server->told_to_quit)
        server->recorder.watcher.firings.count = 0;
    autosave_advance(&server->autosave);
    struct saved_trace saved;
    while (autosave_next(&server->autosave, server->saves.stopped, &saved))
        if (!saved_list_add(&server->session, &saved))
            say_saved_trace(&saved, false);
}

static void record_until_done(struct server *server)
{
    struct recording *recording = server->recorder.recording;
    while (!server->told_to_stop && !server->told_to_quit && recording_continue(recording) &&
           !must_leave(server)) {
        serve_requests(server);
        save_for_conditions(server);
        recording_flush_often(recording,
                              followers_count(server->followers) || server->autosave.is_waiting);
    }
    saves_stop_recording(&server->saves);
    followers_dismiss(server->followers);
    save_for_conditions(server);
    watcher_warn_of_unmet(&server->recorder.watcher);
    say_notes(server);
    server->session.record.totals = recorder_totals(&server->recorder);
}

// Nobody is there to name another file, and the trace is nowhere else.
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
    // A record that cannot be stored must not cost the trace. The last try reports it.
    error_destroy(enter_state(server, SESSION_FINISHING));
    control_deinit(&server->control);
    signals_read(&server->signals);
    struct recorder *recorder = &server->recorder;
    struct session_record *record = &server->session.record;
    if (recorder->circular)
        TRY(open_last_file(server));
    int failure;
    TRY(recorder_finish(recorder, &server->file, &record->totals, &failure));
    record->write_failure = failure;
    // If that fails, stop finds that the file is gone, and repeats this.
    struct error *err = restore_trace(&server->file);
    if (err)
        say_warning("%s", err->message);
    error_destroy(err);
    identify_file(server);
    return enter_state(server, SESSION_FINISHED);
}

static void hold_until_done(struct server *server)
{
    error_destroy(enter_state(server, SESSION_HOLDING));
    while (!server->told_to_quit && !must_leave(server)) {
        if (!server->told_to_stop)
            poll(&(struct pollfd){server->control.fd, POLLIN}, 1, HOLDING_STEP_MS);
        server->told_to_stop = false;
        serve_requests(server);
    }
}

static void warn_of_predecessor(const struct session *dead, const char *path)
{
    AUTO_FREE char *death = describe_death(dead);
    bool in_the_way = dead->record.inode && text_equal(dead->record.path, path);
    if (dead->record.version)
        say_warning("an earlier %s%s", death,
                    in_the_way ? "; it gets the ending .old when this one's takes its place" : "");
}

struct error *serve_session(const char *name, const struct record_options *options, int ready_fd)
{
    CLEANUP(server_deinit)
    struct server server = {
        SESSION_NONE, {.fd = -1}, CONTROL_NONE, OUTPUT_FILE_NONE, .saves = SAVES_NONE};
    TRY(session_init_claimed(&server.session, name));
    warn_of_predecessor(&server.session, options->path);
    struct error *err = begin(&server, options);
    if (!err)
        say_notes(&server);
    err = err ?: leave_caller(&server, ready_fd);
    if (err) {
        session_remove(&server.session);
        return err;
    }

    record_until_done(&server);
    if (server.recorder.circular)
        hold_until_done(&server);
    if (!server.told_to_quit)
        return finish_file(&server);
    session_remove(&server.session);
    return NULL;
}
