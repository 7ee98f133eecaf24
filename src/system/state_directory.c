#include "system/state_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/text.h"
#include "os/file.h"
#include "system/processes.h"

// The directory is not under XDG_RUNTIME_DIR, which goes at logout and is not set for cron or su.
static char *directory_path(void)
{
    const char *chosen = secure_getenv(SESSION_DIRECTORY_VARIABLE);
    if (!chosen || !*chosen)
        return geteuid() ? text_format("/tmp/kerntide-%u", geteuid()) : text_copy("/run/kerntide");
    // A slash at the end would have a symbolic link followed.
    char *path = text_copy(chosen);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    return path;
}

struct error *state_directory_open(bool create, int *ret_fd)
{
    AUTO_FREE char *path = directory_path();
    if (create && mkdir(path, S_IRWXU) < 0 && errno != EEXIST)
        return error_advice(error_system(errno, "cannot create %s for sessions", path),
                            SESSION_DIRECTORY_ADVICE);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    *ret_fd = -1;
    if (fd < 0 && errno == ENOENT && !create)
        return NULL;
    if (fd < 0 && (errno == ELOOP || errno == ENOTDIR))
        return error_failure(
            "%s, for sessions, is a link or a file; remove it, or " SESSION_DIRECTORY_ADVICE, path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_advice(error_system(errno, "cannot open %s for sessions", path),
                            SESSION_DIRECTORY_ADVICE);
    if (status.st_uid != geteuid())
        return error_failure("%s, for sessions, belongs to another user; " SESSION_DIRECTORY_ADVICE,
                             path);
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        return error_failure("%s, for sessions, is open to other users; run: chmod 700 %s", path,
                             path);
    *ret_fd = take_descriptor(&fd);
    return NULL;
}

// Finds the session by the descriptor that holds its record. Opening the record again and closing
// it would drop our lock.
char *session_of_this_process(int directory_fd)
{
    AUTO_VECTOR struct id_vector descriptors = {0};
    process_list_descriptors(getpid(), &descriptors);
    vector_for_each (fd, &descriptors) {
        AUTO_FREE char *path = file_read_link("/proc/self/fd/%u", *fd);
        if (!text_ends_with(path, SESSION_SUFFIX))
            continue;
        const char *name = path_base_name(path);
        struct stat held, listed;
        if (fstat((int)*fd, &held) == 0 && fstatat(directory_fd, name, &listed, 0) == 0 &&
            held.st_dev == listed.st_dev && held.st_ino == listed.st_ino)
            return text_format("%.*s", (int)(strlen(name) - strlen(SESSION_SUFFIX)), name);
    }
    return NULL;
}
