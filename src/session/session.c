#include "session/session.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"
#include "os/file.h"
#include "os/linux_abi.h"

#define MAX_NAME_LENGTH 64
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define EXIT_TIMEOUT_MS 2000

struct error *session_check_name(const char *name)
{
    size_t length = strspn(name, NAME_CHARACTERS);
    if (length && length <= MAX_NAME_LENGTH && !name[length] && *name != '.' && *name != '-')
        return NULL;
    return error_usage("'%s' cannot name a session; use up to %d letters, digits, '_', '-' and "
                       "'.', and start with neither of the last two",
                       name, MAX_NAME_LENGTH);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct error *session_list(struct arena *arena, struct text_vector *ret)
{
    AUTO_CLOSE int fd = -1;
    TRY(state_directory_open(false, &fd));
    if (fd < 0)
        return NULL;
    DIR *directory = fdopendir(fd);
    if (!directory)
        return error_system(errno, "cannot list sessions");
    take_descriptor(&fd);
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (text_ends_with(entry->d_name, SESSION_SUFFIX))
            vector_push(ret, arena_format(arena, "%.*s",
                                          (int)(strlen(entry->d_name) - strlen(SESSION_SUFFIX)),
                                          entry->d_name));
    closedir(directory);
    vector_sort(ret, compare_names);
    return NULL;
}

static int open_file(const struct session *session, const char *suffix, int flags)
{
    AUTO_FREE char *name = text_format("%s%s", session->name, suffix);
    return openat(session->directory_fd, name, flags | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

// A POSIX record lock can be tested without being taken, and no forked child inherits it.
static int lock(const struct session *session, int command)
{
    return fcntl(session->record_fd, command, &(struct flock){.l_type = F_WRLCK}) < 0 ? errno : 0;
}

// The holder's pid, 0 if it is in another namespace, or -1 if no other process holds the lock.
static pid_t lock_holder(const struct session *session)
{
    struct flock holder = {.l_type = F_WRLCK};
    bool held = fcntl(session->record_fd, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    return held ? holder.l_pid : -1;
}

static struct error *read_record(struct session *session)
{
    struct session_record *record = &session->record;
    // Test the lock before the read, so that a recorder that finishes meanwhile does not seem dead.
    bool live = lock_holder(session) >= 0;
    *record = (struct session_record){0};
    bool whole = file_read_at(session->record_fd, 0, record, sizeof(*record));
    if (live && record->version && record->version != SESSION_VERSION)
        return error_failure("session %s was started by another version of kerntide; use that one",
                             session->name);
    if (!whole || record->version != SESSION_VERSION || record->state > SESSION_DEAD)
        *record = (struct session_record){0};
    record->target[sizeof(record->target) - 1] = record->path[sizeof(record->path) - 1] = '\0';
    if (!live && record->state != SESSION_FINISHED)
        record->state = SESSION_DEAD;
    return NULL;
}

static struct error *no_such_session(const char *name)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector names = {0};
    error_destroy(session_list(&arena, &names));
    AUTO_FREE char *near = suggest_names(name, &names);
    struct error *err = error_failure("you have no session named %s", name);
    err->number = ENOENT;
    return near ? error_advice(err, "did you mean %s?", near)
                : error_advice(err, "kerntide sessions lists yours, and one that was started with "
                                    "sudo needs sudo");
}

struct error *session_init(struct session *session, const char *name)
{
    *session = SESSION_NONE;
    session->name = name;
    TRY(session_check_name(name));
    TRY(state_directory_open(false, &session->directory_fd));
    if (session->directory_fd < 0)
        return no_such_session(name);
    session->record_fd = open_file(session, SESSION_SUFFIX, O_RDWR);
    if (session->record_fd < 0)
        return errno == ENOENT ? no_such_session(name)
                               : error_system(errno, "cannot open session %s", name);
    return read_record(session);
}

static struct error *name_is_taken(const char *name)
{
    return error_failure("there is already a session named %s; choose another name, or end it "
                         "with: kerntide stop %s",
                         name, name);
}

struct error *session_init_claimed(struct session *session, const char *name)
{
    *session = SESSION_NONE;
    session->name = name;
    TRY(session_check_name(name));
    TRY(state_directory_open(true, &session->directory_fd));
    // This keeps systemd-tmpfiles from clearing out a session of many days.
    flock(session->directory_fd, LOCK_SH | LOCK_NB);
    do {
        cleanup_descriptor(&session->record_fd);
        session->record_fd = open_file(session, SESSION_SUFFIX, O_RDWR | O_CREAT);
        int failure = session->record_fd < 0 ? errno : lock(session, F_SETLK);
        if (failure == EAGAIN)
            return name_is_taken(name);
        if (failure)
            return error_advice(error_system(failure, "cannot create session %s", name),
                                SESSION_DIRECTORY_ADVICE);
    } while (session_was_removed(session));
    TRY(read_record(session));
    return session->record.state == SESSION_FINISHED ? name_is_taken(name) : NULL;
}

void session_deinit(struct session *session)
{
    cleanup_descriptor(&session->record_fd);
    cleanup_descriptor(&session->directory_fd);
}

bool session_rotates(const struct session *session)
{
    return text_ends_with(session->record.path, "/");
}

struct error *session_store_record(const struct session *session)
{
    ssize_t written = pwrite(session->record_fd, &session->record, sizeof(session->record), 0);
    if (written == sizeof(session->record))
        return NULL;
    return error_advice(
        error_system(written < 0 ? errno : ENOSPC, "cannot keep session %s", session->name),
        SESSION_DIRECTORY_ADVICE);
}

struct stall_watch session_watch(const struct session *session)
{
    return (struct stall_watch){lock_holder(session)};
}

struct error *session_explain_stall(const char *name, const struct stall_watch *watch)
{
    struct error *err =
        watch->suspended_pid
            ? error_failure("session %s does not answer, as its recorder is suspended; resume it "
                            "with kill -CONT %d, and try again",
                            name, watch->suspended_pid)
            : error_failure("session %s does not answer; see whether its recorder, process %d, is "
                            "suspended, frozen or waiting for its disk, and try again",
                            name, watch->pid);
    err->number = ETIMEDOUT;
    return err;
}

struct error *session_take_over(struct session *session)
{
    struct stall_watch watch = session_watch(session);
    AUTO_CLOSE int recorder = sys_pidfd_open(watch.pid);
    int failure;
    while ((failure = lock(session, F_SETLK)) == EAGAIN) {
        // When the holder exits, another client may take the lock before we do.
        if (poll(&(struct pollfd){recorder, POLLIN}, 1, STALL_CHECK_INTERVAL_MS) > 0) {
            cleanup_descriptor(&recorder);
            watch = session_watch(session);
        } else if (stall_watch_check(&watch)) {
            return session_explain_stall(session->name, &watch);
        }
    }
    if (failure)
        return error_system(failure, "cannot wait for session %s", session->name);
    // The recorder releases the lock shortly before its exit is complete.
    if (recorder >= 0)
        poll(&(struct pollfd){recorder, POLLIN}, 1, EXIT_TIMEOUT_MS);
    return session_was_removed(session) ? no_such_session(session->name) : read_record(session);
}

void session_remove(const struct session *session)
{
    // A new session may have the name by now.
    if (session_was_removed(session))
        return;
    static const char *const suffixes[] = {".socket", ".log", SESSION_SUFFIX};
    for (size_t i = 0; i < ARRAY_COUNT(suffixes); i++) {
        AUTO_FREE char *name = text_format("%s%s", session->name, suffixes[i]);
        unlinkat(session->directory_fd, name, 0);
    }
}

bool session_was_removed(const struct session *session)
{
    struct stat status;
    return fstat(session->record_fd, &status) == 0 && !status.st_nlink;
}

int session_open_log(const struct session *session, int flags)
{
    return open_file(session, ".log", flags);
}
