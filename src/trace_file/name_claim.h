// Keeps two of our processes from writing traces under one name, whether or not it exists yet.
//
// A claim is a lock on the folder, at an offset that follows from the name. So it leaves no file
// behind, and ends with its holder, however that dies. A folder's locks do not reach other machines
// or follow a file that is moved, so a trace that is being written has a lock of its own too.
#pragma once

#include <stdbool.h>

#include "base/error.h"

// A zeroed one holds nothing.
struct name_claim {
    bool is_held;
    int folder_fd;
};

// Claims `path` and PATH.old. False if another has either, or is writing the file of that name.
MUST_CHECK bool name_claim_init(struct name_claim *claim, const char *path);
void name_claim_deinit(struct name_claim *claim);

// Marks the file as being written, under whatever name it comes to have.
void mark_being_written(int fd, bool is_being_written);
// Whether the file at `path` or at PATH.old has that mark.
bool name_is_being_written(const char *path);
