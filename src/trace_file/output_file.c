#include "trace_file/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"

static struct error *cannot_create(int number, const char *path)
{
    if (number == ELOOP && sudo_is_active())
        return error_failure("cannot create %s: " SUDO_LINK_PROBLEM "; give -o the real path",
                             path);
    return error_advice(error_system(number, "cannot create %s", path),
                        "name another file with -o");
}

static struct error *name_is_taken(const char *path)
{
    struct error *err = error_failure("another kerntide is writing a trace to %s; name another "
                                      "file with -o, or wait until it has finished",
                                      path);
    err->number = EBUSY;
    return err;
}

// /dev/stdout and /dev/fd/3 are links that the whole machine shares, and must never be replaced.
static bool names_a_descriptor(const char *path)
{
    AUTO_FREE char *directory = text_format("%.*s.", (int)(path_base_name(path) - path), path);
    AUTO_FREE char *real = realpath(directory, NULL);
    return real && (text_equal(real, "/dev") || text_starts_with(real, "/proc/"));
}

// Never replaces anything. Returns an errno.
static int link_descriptor(int fd, const char *path)
{
    const struct short_text source = descriptor_path(fd);
    return linkat(AT_FDCWD, source.text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) < 0 ? errno : 0;
}

// -1 unless the file could be given a name later, which takes /proc.
static int open_nameless(const char *directory)
{
    AUTO_CLOSE int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return fd >= 0 && access(descriptor_path(fd).text, F_OK) == 0 ? take_descriptor(&fd) : -1;
}

static struct error *pin(struct pinned_path *pinned, const char *path)
{
    int failure = pinned_path_init(pinned, path);
    return failure ? cannot_create(failure, path) : NULL;
}

static struct error *create_temporary(struct output_file *file)
{
    AUTO_FREE char *directory = pinned_path_beside(&file->pinned, ".");
    AUTO_FREE char *temporary = pinned_path_beside(&file->pinned, ".kerntide-XXXXXX");
    file->fd = open_nameless(directory);
    file->is_nameless = file->fd >= 0;
    if (!file->is_nameless)
        file->fd = mkostemp(temporary, O_CLOEXEC);
    if (file->fd < 0)
        return cannot_create(errno, file->path);
    file->temporary_path = take_pointer(temporary);
    sudo_give_to_user(file->fd);
    return NULL;
}

struct error *output_file_init_beside(struct output_file *file, const char *path)
{
    *file = (struct output_file){.fd = -1, .path = path};
    return pin(&file->pinned, path) ?: create_temporary(file);
}

static bool may_follow_link(const char *path)
{
    return !sudo_is_active() || names_a_descriptor(path);
}

struct error *output_file_init(struct output_file *file, const char *path)
{
    *file = (struct output_file){.fd = -1, .path = path};
    TRY(pin(&file->pinned, path));
    const char *pinned = file->pinned.path;
    struct stat status;
    bool follows = may_follow_link(pinned);
    bool exists = (follows ? stat : lstat)(pinned, &status) == 0 && !S_ISLNK(status.st_mode);
    bool is_regular = exists && S_ISREG(status.st_mode);
    if (*path && (!exists || is_regular) && !names_a_descriptor(pinned)) {
        if (!name_claim_init(&file->claim, pinned))
            return name_is_taken(path);
        TRY(create_temporary(file));
        mark_being_written(file->fd, true);
        return NULL;
    }
    file->fd = open(pinned, (is_regular ? O_RDWR | O_TRUNC : O_WRONLY) | O_CLOEXEC | O_NOCTTY |
                                (follows ? 0 : O_NOFOLLOW));
    return file->fd < 0 ? cannot_create(errno, path) : NULL;
}

void output_file_deinit(struct output_file *file)
{
    if (file->temporary_path && !file->is_nameless)
        unlink(file->temporary_path);
    free(take_pointer(file->temporary_path));
    mark_being_written(file->fd, false);
    cleanup_descriptor(&file->fd);
    name_claim_deinit(&file->claim);
    pinned_path_deinit(&file->pinned);
}

// Makes a new temporary name for `fd`, which from then on stands for the file. Returns an errno.
static int link_temporarily(struct output_file *file, int fd)
{
    AUTO_FREE char *name = text_format(".kerntide-%d-%" PRIx64, getpid(), clock_now_ns());
    AUTO_FREE char *linked = pinned_path_beside(&file->pinned, name);
    int failure = link_descriptor(fd, linked);
    if (failure)
        return failure;
    if (!file->is_nameless)
        unlink(file->temporary_path);
    free(file->temporary_path);
    file->temporary_path = take_pointer(linked);
    file->is_nameless = false;
    return 0;
}

struct error *output_file_link(struct output_file *file, int fd)
{
    return file->temporary_path && !link_temporarily(file, fd) ? NULL : output_file_copy(file, fd);
}

struct error *output_file_copy(struct output_file *file, int fd)
{
    off_t offset = 0;
    for (ssize_t copied; (copied = sendfile(file->fd, fd, &offset, GIB));)
        if (copied < 0)
            return error_advice(error_system(errno, "cannot write %s", file->path),
                                "name another file with -o");
    return NULL;
}

struct error *output_file_publish(struct output_file *file)
{
    if (!file->temporary_path)
        return NULL;
    if (name_is_being_written(file->pinned.path))
        return name_is_taken(file->path);
    // First, so that the older trace is moved only once the new one is sure of a place.
    int failure = file->is_nameless ? link_temporarily(file, file->fd) : 0;
    if (failure)
        return cannot_create(failure, file->path);
    AUTO_FREE char *old_path = text_format("%s.old", file->pinned.path);
    if (rename(file->pinned.path, old_path) < 0 && errno != ENOENT)
        return error_advice(error_system(errno, "cannot keep %s as %s.old", file->path, file->path),
                            "name another file with -o");
    if (rename(file->temporary_path, file->pinned.path) < 0)
        return cannot_create(errno, file->path);
    free(take_pointer(file->temporary_path));
    file->is_published = true;
    return NULL;
}

static bool is_in_place(const struct output_file *file)
{
    struct stat ours, named;
    return fstat(file->fd, &ours) == 0 && stat(file->pinned.path, &named) == 0 &&
           ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

struct error *output_file_restore(struct output_file *file, bool *ret_was_gone)
{
    *ret_was_gone = file->is_published && !is_in_place(file);
    if (!*ret_was_gone)
        return NULL;
    // The file's folder may have been replaced too.
    CLEANUP(output_file_deinit) struct output_file again = OUTPUT_FILE_NONE;
    mark_being_written(file->fd, false);
    struct error *err = output_file_init_beside(&again, file->path);
    bool is_linked = !err && !link_temporarily(&again, file->fd);
    err = err ?: is_linked ? NULL : output_file_copy(&again, file->fd);
    err = err ?: output_file_publish(&again);
    if (err)
        return error_context(err, "%s was removed or replaced while it was being written",
                             file->path);
    if (!is_linked) {
        close(file->fd);
        file->fd = take_descriptor(&again.fd);
    }
    return NULL;
}

static mode_t limit_mode(int fd, mode_t mode, struct output_limit limit)
{
    struct stat status;
    bool is_other_group = fstat(fd, &status) < 0 || status.st_gid != limit.group;
    return mode & ~limit.denied & ~(mode_t)(limit.denied && is_other_group ? S_IRWXG : 0);
}

// Gives the file the owner and mode that writing to `path` in place would leave.
static void take_over_status(int fd, const char *path, struct output_limit limit)
{
    struct stat old;
    if (lstat(path, &old) < 0 || !S_ISREG(old.st_mode)) {
        mode_t mask = umask(0);
        umask(mask);
        fchmod(fd, limit_mode(fd, DEFFILEMODE & ~mask, limit));
        return;
    }
    // Another group must not gain what the old one was allowed.
    bool is_same_group =
        fchown(fd, sudo_is_active() || geteuid() ? (uid_t)-1 : old.st_uid, old.st_gid) == 0;
    fchmod(fd, limit_mode(fd, old.st_mode & DEFFILEMODE & (is_same_group ? ALLPERMS : ~S_IRWXG),
                          limit));
}

struct error *output_replacement_init(struct output_file *file, const char *path)
{
    AUTO_FREE char *real = sudo_is_active() ? NULL : realpath(path, NULL);
    *file = (struct output_file){.fd = -1, .path = path};
    TRY(pin(&file->pinned, real ?: path));
    AUTO_FREE char *folder = pinned_path_beside(&file->pinned, ".");
    struct stat status;
    bool is_plain = lstat(file->pinned.path, &status) < 0 || S_ISREG(status.st_mode);
    bool is_possible = is_plain && !names_a_descriptor(path) && access(folder, W_OK) == 0;
    return is_possible ? create_temporary(file) : NULL;
}

struct error *output_replace(struct output_file *file, struct output_limit limit,
                             bool *ret_replaced)
{
    take_over_status(file->fd, file->pinned.path, limit);
    int failure = file->is_nameless ? link_temporarily(file, file->fd) : 0;
    if (!failure && rename(file->temporary_path, file->pinned.path) < 0)
        failure = errno;
    *ret_replaced = !failure;
    return failure && failure != EBUSY && failure != EPERM ? cannot_create(failure, file->path)
                                                           : NULL;
}

// Some filesystems have only links, and some only renaming. Returns an errno.
static int rename_without_replacing(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL || link(from, to) < 0)
        return errno;
    unlink(from);
    return 0;
}

struct error *output_file_publish_new(struct output_file *file, const char *path)
{
    AUTO_FREE char *pinned = pinned_path_beside(&file->pinned, path_base_name(path));
    int failure = file->is_nameless ? link_descriptor(file->fd, pinned)
                                    : rename_without_replacing(file->temporary_path, pinned);
    if (failure)
        return cannot_create(failure, path);
    file->path = path;
    free(take_pointer(file->temporary_path));
    return NULL;
}

// Another user's file may be a hard link to one that matters, so it is not written through either.
static int open_without_following(const char *path, mode_t mode)
{
    struct stat status = {.st_mode = DEFFILEMODE};
    AUTO_CLOSE int old = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW);
    if (old >= 0 ? fstat(old, &status) < 0 : errno != ENOENT && errno != ELOOP)
        return -1;
    if (old >= 0 && (!S_ISREG(status.st_mode) || (sudo_user_owns(old) && ftruncate(old, 0) == 0)))
        return take_descriptor(&old);
    if (unlink(path) < 0 && errno != ENOENT)
        return -1;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & mode);
    if (fd >= 0)
        sudo_give_to_user(fd);
    return fd;
}

struct error *output_open_in_place(const char *path, struct output_limit limit, int *ret_fd)
{
    mode_t mode = DEFFILEMODE & ~limit.denied;
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    TRY(pin(&pinned, path));
    *ret_fd = may_follow_link(pinned.path)
                  ? open(pinned.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode)
                  : open_without_following(pinned.path, mode);
    if (*ret_fd < 0)
        return cannot_create(errno, path);
    // A file that the shell opened for us keeps its permissions.
    struct stat status;
    if (!limit.denied || names_a_descriptor(path) || fstat(*ret_fd, &status) < 0 ||
        !S_ISREG(status.st_mode))
        return NULL;
    // A filesystem without permissions, such as FAT, refuses. A trace is not private there either.
    if (fchmod(*ret_fd, limit_mode(*ret_fd, status.st_mode & ACCESSPERMS, limit)) < 0 &&
        errno != EPERM && errno != EOPNOTSUPP)
        return cannot_create(errno, path);
    return NULL;
}

struct error *output_check_in_place(const char *path)
{
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    TRY(pin(&pinned, path));
    AUTO_CLOSE int fd = open(pinned.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0) {
        unlink(pinned.path);
        return NULL;
    }
    if (errno != EEXIST)
        return cannot_create(errno, path);
    struct stat status;
    if (stat(pinned.path, &status) == 0 && S_ISDIR(status.st_mode))
        return cannot_create(EISDIR, path);
    return access(pinned.path, W_OK) == 0 || errno == ENOENT ? NULL : cannot_create(errno, path);
}
