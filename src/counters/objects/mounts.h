// /proc/self/mountinfo.
#pragma once

#include "base/arena.h"
#include "counters/kernel_files.h"

struct mount {
    uint64_t id;
    dev_t device;
    const char *point, *type, *source;
    const char *options; // Of the file system, not of this mount.
};

// A zeroed list is empty.
struct mounts {
    struct arena arena;
    VECTOR(struct mount) visible; // Without those that a later one at the same point covers.
};

MUST_CHECK struct error *mounts_read(struct kernel_files *files, struct mounts *ret);
void mounts_deinit(struct mounts *mounts);
