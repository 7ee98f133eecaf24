// Descriptors, and whole reads and writes. Functions that return an int give 0, or an errno for the
// caller to word.
#pragma once

#include <stdbool.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"

// For a file descriptor, or -1.
#define AUTO_CLOSE CLEANUP(cleanup_descriptor)

static inline void cleanup_descriptor(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static inline int take_descriptor(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

// Opens `path` for reading only if it is a regular file: opening a device has side effects, and a
// FIFO would hang. Returns -1 and sets errno otherwise. `flags` may be O_NOFOLLOW.
int file_open_regular(int directory_fd, const char *path, int flags);

// Appends what is left of the file to `contents`.
int file_read_rest(int fd, struct buffer *contents);
// Like file_read_rest, but returns EFBIG once `contents` is past `max_size`.
int file_read_limited(int fd, size_t max_size, struct buffer *contents);
// Replaces `contents` with the file at the formatted path.
PRINTF_LIKE(2) int file_read(struct buffer *contents, const char *path_format, ...);
// For the one-number files of /proc and /sys.
long file_read_number(const char *path, long fallback);

PRINTF_LIKE(1) bool file_exists(const char *path_format, ...);
// What the link points to, or an empty string. The caller frees it.
PRINTF_LIKE(1) char *file_read_link(const char *path_format, ...);

// Returns how many bytes it could read.
size_t file_read_part(int fd, uint64_t offset, void *data, size_t size);
static inline bool file_read_at(int fd, uint64_t offset, void *data, size_t size)
{
    return file_read_part(fd, offset, data, size) == size;
}

int file_write_all(int fd, const void *data, size_t size);

// Where a shell would find the program `name`, or NULL. The caller frees it.
char *file_find_program(const char *name);
// An anonymous file that holds `contents`, or -1.
int file_from_memory(const char *name, struct bytes contents);
// Creates an empty anonymous file. `name` shows only in /proc.
MUST_CHECK struct error *file_create_in_memory(const char *name, int *ret_fd);
// Returns a path that opens `fd` again, even if its file has no name.
struct short_text descriptor_path(int fd);
