#include "session/triggers/autosave.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"
#include "session/recorder.h"
#include "trace_writer/circular/narrow.h"

#define ENDING ".tide"
// A saved trace starts at the first reading of CPU time that it holds, which can be this much
// later.
#define START_MARGIN_NS (600 * NS_PER_MS)
// Each is a process, and without a cool-down there can be thousands to make at once.
#define MAX_RUNNING_SAVES 4

struct running_save {
    const struct recorder *recorder;
    struct firing firing;
    struct output_file file;
    unsigned number;
    int report_fd;
    struct saved_trace saved;
};

struct error *autosave_init(struct recorder *recorder)
{
    const char *path = recorder->options.path;
    if (!recorder->options.triggers->conditions.count)
        return NULL;
    // Saved traces go beside a folder of periods, and not in it.
    AUTO_FREE char *folder =
        recorder_rotates(recorder) ? text_format("%.*s" ENDING, (int)strlen(path) - 1, path) : NULL;
    path = folder ?: path;
    struct stat status;
    if (text_starts_with(path, "/proc/") || text_starts_with(path, "/dev/fd/") ||
        text_starts_with(path, "/dev/std") ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_usage("--save-when names its files after %s, which is no file; name one with "
                           "-o",
                           path);
    size_t length = strlen(path) - (text_ends_with(path, ENDING) ? strlen(ENDING) : 0);
    if (strlen(path_base_name(path)) + sizeof("-00000" ENDING) > NAME_MAX)
        return error_usage("--save-when adds a number to the name of the trace, which is too long "
                           "for that; name another with -o");
    recorder->autosave = (struct autosave){text_format("%.*s", (int)length, path), 1};
    return NULL;
}

static void running_save_destroy(struct running_save *running)
{
    output_file_deinit(&running->file);
    cleanup_descriptor(&running->report_fd);
    free(running);
}

void autosave_deinit(struct autosave *autosave)
{
    vector_for_each (running, &autosave->running)
        running_save_destroy(*running);
    vector_deinit(&autosave->running);
    free(take_pointer(autosave->stem));
}

static void name_file(struct running_save *running)
{
    snprintf(running->saved.path, sizeof(running->saved.path), "%s-%03u" ENDING,
             running->recorder->autosave.stem, running->number);
}

static void set_failure(struct saved_trace *saved, struct error *err)
{
    snprintf(saved->failure, sizeof(saved->failure), "%s", err ? err->message : "");
    error_destroy(err);
}

// Runs in the save's child, on the child's copy of the memory.
static void choose_span(const struct save *save)
{
    struct running_save *running = save->context;
    const struct recorder *recorder = running->recorder;
    const struct firing *firing = &running->firing;
    uint64_t from_ns =
        firing->began_ns - minimum(firing->began_ns, recorder->options.triggers->before_ns);
    uint64_t overwritten_ns = circular_overwritten_ns(recorder->circular);
    running->saved.is_cramped |= overwritten_ns > from_ns;
    // The event that says so may be gone, and a note is kept whatever its time.
    if (overwritten_ns && overwritten_ns + START_MARGIN_NS > firing->time_ns) {
        AUTO_FREE char *text = text_format(
            "this was saved for %s, %s before its end; to hold the time before that, raise "
            "--circular",
            firing->cause, format_duration(save->totals.elapsed_ns - firing->time_ns).text);
        trace_write(recorder->writer, TRACE_INCIDENTS,
                    &(struct trace_incident){firing->time_ns, INCIDENT_NOTE, INCIDENT_NO_CPU,
                                             .text = text});
    }
    // This property lets a report lead straight to the incident.
    trace_write_property(recorder->writer, "saved_for", firing->cause);
    trace_write_number_property(recorder->writer, "saved_from_ns",
                                firing->began_ns - firing->lasted_ns);
    trace_write_number_property(recorder->writer, "saved_to_ns", firing->time_ns);
    trace_writer_flush(recorder->writer);
    circular_narrow(recorder->circular, from_ns - minimum(from_ns, START_MARGIN_NS));
}

static struct error *publish(struct running_save *running, int fd)
{
    running->file.fd = fd;
    for (;; running->number++) {
        name_file(running);
        struct error *err = output_file_publish_new(&running->file, running->saved.path);
        if (!err || err->number != EEXIST)
            return err;
        error_destroy(err);
    }
}

// The child gives the file its name, so that it is kept even if the recorder is killed meanwhile.
static void report(const struct save *save, struct error *err)
{
    struct running_save *running = save->context;
    running->saved.totals = save->totals;
    running->saved.is_partial = save->write_failure;
    set_failure(&running->saved, err ?: publish(running, save->fd));
    send(save->owner_fd, &running->saved, sizeof(running->saved), MSG_NOSIGNAL);
}

static struct error *add_save(struct recorder *recorder, struct running_save *running)
{
    do {
        running->number = recorder->autosave.next_number++;
        name_file(running);
    } while (faccessat(AT_FDCWD, running->saved.path, F_OK, AT_SYMLINK_NOFOLLOW) == 0);
    TRY(output_file_init_beside(&running->file, running->saved.path));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_system(errno, "cannot start to save");
    running->report_fd = ends[0];
    saves_add(recorder, (struct save){take_descriptor(&running->file.fd), ends[1], report, running,
                                      choose_span});
    return NULL;
}

static void start(struct recorder *recorder, struct firing firing, bool is_early)
{
    struct autosave *autosave = &recorder->autosave;
    struct running_save *running = allocate(1, sizeof(*running));
    *running = (struct running_save){recorder, firing, OUTPUT_FILE_NONE, .report_fd = -1};
    vector_push(&autosave->running, running);

    struct saved_trace *saved = &running->saved;
    uint64_t age_ns = sender_now_ns(recording_sender(recorder->recording)) - firing.time_ns;
    saved->unix_ns = clock_read_ns(CLOCK_REALTIME) - age_ns;
    saved->is_cramped = is_early;
    saved->is_last = ++autosave->started_count == recorder->options.triggers->max_saves;
    snprintf(saved->condition, sizeof(saved->condition), "%s", firing.condition->text);
    snprintf(saved->cause, sizeof(saved->cause), "%s", firing.cause);
    set_failure(saved, add_save(recorder, running));
}

static void start_due_saves(struct recorder *recorder)
{
    struct autosave *autosave = &recorder->autosave;
    struct watcher *watcher = &recorder->watcher;
    while (watcher->firings.count && autosave->running.count < MAX_RUNNING_SAVES) {
        struct totals totals = recording_totals(recorder->recording);
        if (!autosave->is_waiting)
            autosave->size_at_firing = totals.trace_size;
        bool is_due =
            recorder->has_stopped ||
            totals.elapsed_ns >= watcher->firings.items[0].time_ns + watcher->options->after_ns;
        // Save early, before later data can push the firing and its causes out of the ring.
        bool is_early = !is_due && totals.trace_size - autosave->size_at_firing >
                                       recorder->options.circular_size / 2;
        autosave->is_waiting = !is_due && !is_early;
        if (autosave->is_waiting)
            return;
        start(recorder, vector_take_first(&watcher->firings), is_early);
        if (!watcher->firings.count) {
            watcher->joinable_until_ns = 0;
            watcher->events.from_ns = watcher->armed_from_ns;
        }
    }
}

bool autosave_next(struct recorder *recorder, struct saved_trace *ret)
{
    struct autosave *autosave = &recorder->autosave;
    start_due_saves(recorder);
    if (!autosave->running.count)
        return false;
    struct running_save *running = autosave->running.items[0];
    ssize_t size = running->report_fd < 0
                       ? 0
                       : TEMP_FAILURE_RETRY(recv(running->report_fd, ret, sizeof(*ret),
                                                 recorder->has_stopped ? 0 : MSG_DONTWAIT));
    if (size < 0 && errno == EAGAIN)
        return false;
    if (size != sizeof(*ret)) {
        *ret = running->saved;
        if (!*ret->failure)
            set_failure(ret, error_failure("the process that was saving it died; see whether "
                                           "memory ran out"));
    }
    running_save_destroy(vector_take_first(&autosave->running));
    return true;
}
