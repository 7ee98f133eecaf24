#include "cli/triggers/foreground.h"

#include <errno.h>
#include <sys/epoll.h>

#include "cli/messages.h"
#include "cli/status_line.h"
#include "os/file.h"

struct error *foreground_saves_init(struct foreground_saves *foreground, struct recorder *recorder,
                                    const struct signals *signals, const char *path)
{
    TRY(saves_init(&foreground->saves, recorder));
    TRY(autosave_init(&foreground->autosave, &foreground->saves, path));
    int fd = foreground->wake_fd = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event readable = {EPOLLIN};
    if (fd < 0 || epoll_ctl(fd, EPOLL_CTL_ADD, signals->fd, &readable) < 0 ||
        epoll_ctl(fd, EPOLL_CTL_ADD, foreground->saves.hold.fd, &readable) < 0)
        return error_system(errno, "cannot wait for saves");
    return NULL;
}

void foreground_saves_deinit(struct foreground_saves *foreground)
{
    autosave_deinit(&foreground->autosave);
    saves_deinit(&foreground->saves);
    cleanup_descriptor(&foreground->wake_fd);
}

static void advance(struct foreground_saves *foreground, struct status_line *line)
{
    autosave_advance(&foreground->autosave);
    saves_advance(&foreground->saves);
    struct saved_trace saved;
    while (autosave_next(&foreground->autosave, foreground->saves.stopped, &saved)) {
        status_line_clear(line);
        say_saved_trace(&saved, foreground->saves.recorder->options->quiet);
    }
}

void foreground_saves_record(struct foreground_saves *foreground)
{
    struct recorder *recorder = foreground->saves.recorder;
    struct status_line line = {0};
    recording_wake_on(recorder->recording, foreground->wake_fd);
    while (recording_continue(recorder->recording)) {
        advance(foreground, &line);
        recording_flush_often(recorder->recording, foreground->autosave.is_waiting);
        if (!recorder->options->quiet)
            status_line_update(&line, recorder_totals(recorder));
    }
    status_line_clear(&line);
    saves_stop_recording(&foreground->saves);
    advance(foreground, &line);
    watcher_warn_of_unmet(&recorder->watcher);
    if (!recorder->watcher.save_count && !recorder->options->quiet)
        say("no condition of --save-when fired");
}
