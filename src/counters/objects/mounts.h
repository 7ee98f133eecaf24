// /proc/self/mountinfo.
#pragma once

#include "base/arena.h"
#include "counters/kernel_files.h"

struct mount {
    uint64_t id;
    dev_t device;
    const char *point, *type, *source;
    const char *options; // The file system's options, not this mount's.
};

// A zeroed list is empty.
struct mounts {
    struct arena arena;
    VECTOR(struct mount) visible; // Excludes mounts that a later one at the same point hides.
};

MUST_CHECK struct error *mounts_read(struct kernel_files *files, struct mounts *ret);
void mounts_deinit(struct mounts *mounts);
