// A private folder in the temporary folder, which is removed however this process ends.
//
// A signal handler could not remove a tree, and SIGKILL runs none. So a child process waits for
// this one to close a pipe, and then removes the folder.
#pragma once

#include <sys/types.h>

#include "base/error.h"

// A zeroed folder is safe to deinit.
struct scratch_folder {
    char *path;
    pid_t remover;
    int pipe_fd;
};

MUST_CHECK struct error *scratch_folder_init(struct scratch_folder *folder);
void scratch_folder_deinit(struct scratch_folder *folder);
