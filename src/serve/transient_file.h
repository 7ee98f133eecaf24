// A file that a server makes for as long as it runs: its socket, or its token.
#pragma once

#include "base/error.h"

// A zeroed one holds nothing.
struct transient_file {
    char *name;
    int folder_fd;
    int fd; // Opened with O_PATH.
};

// Takes over a file that has just been made. False, with errno set, if the file has gone.
MUST_CHECK bool transient_file_init(struct transient_file *file, const char *path);
// Removes the file, unless a later server has put its own in that place.
void transient_file_deinit(struct transient_file *file);
