#include "session/saves.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "os/file.h"
#include "session/recorder.h"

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
        save.done(&save, (save.write ?: recorder_write_copy)(recorder, &save));
        _exit(EXIT_SUCCESS);
    }
    if (child < 0)
        save.done(&save, error_advice(error_system(errno, "cannot start a process to save with"),
                                      "free some memory, and try again"));
    cleanup_descriptor(&save.fd);
    cleanup_descriptor(&save.owner_fd);
}

static void hold_resolver(void *context)
{
    struct saves *saves = context;
    eventfd_write(saves->held_fd, 1);
    TEMP_FAILURE_RETRY(sem_wait(&saves->released));
}

void saves_add(struct recorder *recorder, struct save save)
{
    struct recording *recording = recorder->recording;
    if (!recorder->has_stopped)
        recording_flush(recording);
    save.totals = recording_totals(recording);
    save.reason = recorder->has_stopped ? recording_end(recording).reason : END_SAVED;
    if (recorder->has_stopped) {
        start_save(recorder, save);
        return;
    }
    recording_call_resolver(recording, hold_resolver, &recorder->saves);
    vector_push(&recorder->saves.waiting, save);
}

void saves_advance(struct recorder *recorder, int timeout_ms)
{
    struct saves *saves = &recorder->saves;
    while (saves->waiting.count &&
           poll(&(struct pollfd){saves->held_fd, POLLIN}, 1, timeout_ms) > 0 &&
           eventfd_read(saves->held_fd, &(eventfd_t){0}) == 0) {
        start_save(recorder, vector_take_first(&saves->waiting));
        sem_post(&saves->released);
    }
    recording_reap_children(recorder->recording);
}
