#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "base/text.h"

int file_open_regular(int directory_fd, const char *path, int flags)
{
    struct stat status;
    if (fstatat(directory_fd, path, &status, flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0) < 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    return openat(directory_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
}

int file_read_limited(int fd, size_t max_size, struct buffer *contents)
{
    while (contents->count <= max_size) {
        vector_reserve(contents, contents->count + 4 * KIB);
        ssize_t got =
            read(fd, contents->items + contents->count, contents->capacity - contents->count);
        if (got == 0)
            return 0;
        if (got > 0)
            contents->count += (size_t)got;
        else if (errno != EINTR)
            return errno;
    }
    return EFBIG;
}

int file_read_rest(int fd, struct buffer *contents)
{
    return file_read_limited(fd, SIZE_MAX, contents);
}

int file_read(struct buffer *contents, const char *path_format, ...)
{
    AUTO_FREE char *path = text_format_variadic(path_format);
    contents->count = 0;
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    return fd < 0 ? errno : file_read_rest(fd, contents);
}

long file_read_number(const char *path, long fallback)
{
    AUTO_VECTOR struct buffer contents = {0};
    if (file_read(&contents, "%s", path))
        return fallback;
    char *text = buffer_text(&contents), *end;
    long number = strtol(text, &end, 10);
    return end == text ? fallback : number;
}

size_t file_read_part(int fd, uint64_t offset, void *data, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, (char *)data + done, size - done, (off_t)(offset + done)));
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    return done;
}

bool file_exists(const char *path_format, ...)
{
    AUTO_FREE char *path = text_format_variadic(path_format);
    return access(path, F_OK) == 0;
}

char *file_read_link(const char *path_format, ...)
{
    AUTO_FREE char *path = text_format_variadic(path_format);
    char target[PATH_MAX] = "";
    return text_copy(readlink(path, target, sizeof(target) - 1) > 0 ? target : "");
}

int file_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int file_from_memory(const char *name, struct bytes contents)
{
    AUTO_CLOSE int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd < 0 || file_write_all(fd, contents.data, contents.size))
        return -1;
    return take_descriptor(&fd);
}

struct error *file_create_in_memory(const char *name, int *ret_fd)
{
    *ret_fd = file_from_memory(name, (struct bytes){0});
    return *ret_fd < 0 ? error_system(errno, "cannot make a file in memory") : NULL;
}

struct short_text descriptor_path(int fd)
{
    struct short_text path;
    snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
    return path;
}

char *file_find_program(const char *name)
{
    AUTO_FREE char *folders = text_copy(strchr(name, '/') ? "" : getenv("PATH") ?: "/bin:/usr/bin");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *path = text_format("%s%s%s", folder, *folder ? "/" : "", name);
        struct stat status;
        if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return take_pointer(path);
    }
    return NULL;
}
