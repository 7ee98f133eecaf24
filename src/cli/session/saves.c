#include "cli/session/saves.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>

#include "os/file.h"

struct error *saves_init(struct saves *saves, struct recorder *recorder)
{
    *saves = (struct saves){recorder};
    return hold_init(&saves->hold);
}

void saves_deinit(struct saves *saves)
{
    hold_deinit(&saves->hold);
    vector_deinit(&saves->waiting);
}

static bool leads_to_symbols(int fd)
{
    struct stat status;
    char magic[SELFMAG];
    return fstat(fd, &status) == 0 &&
           (S_ISDIR(status.st_mode) ||
            (S_ISREG(status.st_mode) && file_read_at(fd, 0, magic, SELFMAG) &&
             memcmp(magic, ELFMAG, SELFMAG) == 0));
}

// Otherwise sockets, perf events and locks would outlive the recorder for as long as a save takes.
static void close_other_descriptors(const struct save *save, int recorded_fd)
{
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != save->fd && fd != save->owner_fd && fd != recorded_fd &&
            !leads_to_symbols(fd))
            close(fd);
    }
    closedir(directory);
}

static void start_save(struct recorder *recorder, struct save save)
{
    pid_t child = recording_fork(recorder->recording);
    if (child == 0) {
        close_other_descriptors(&save, recorder->fd);
        if (save.prepare)
            save.prepare(&save);
        save.done(&save, recorder_write_copy(recorder, save.fd, save.reason, &save.totals,
                                             &save.write_failure));
        _exit(EXIT_SUCCESS);
    }
    if (child < 0)
        save.done(&save, error_advice(error_system(errno, "cannot start a process to save with"),
                                      "free some memory, and try again"));
    cleanup_descriptor(&save.fd);
    cleanup_descriptor(&save.owner_fd);
}

void saves_add(struct saves *saves, struct save save)
{
    struct recording *recording = saves->recorder->recording;
    if (!saves->stopped)
        recording_flush(recording);
    save.totals = recording_totals(recording);
    save.reason = saves->stopped ? recording_end(recording).reason : END_SAVED;
    if (saves->stopped) {
        start_save(saves->recorder, save);
    } else {
        hold_request(&saves->hold, recording_capture(recording));
        vector_push(&saves->waiting, save);
    }
}

static void start_held_saves(struct saves *saves, int timeout_ms)
{
    while (saves->waiting.count && hold_wait(&saves->hold, timeout_ms)) {
        struct save *waiting = saves->waiting.items;
        start_save(saves->recorder, waiting[0]);
        hold_release(&saves->hold);
        memmove(waiting, waiting + 1, --saves->waiting.count * sizeof(*waiting));
    }
}

void saves_advance(struct saves *saves)
{
    start_held_saves(saves, 0);
    recording_reap_children(saves->recorder->recording);
}

void saves_stop_recording(struct saves *saves)
{
    while (saves->waiting.count)
        start_held_saves(saves, -1);
    recording_stop(saves->recorder->recording);
    saves->stopped = true;
}
