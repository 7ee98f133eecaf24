// The control groups of the unified hierarchy and of the version 1 controllers, joined by path.
#pragma once

#include "base/string_pool.h"
#include "counters/object.h"

enum hierarchy {
    HIERARCHY_UNIFIED,
    HIERARCHY_CPU,
    HIERARCHY_CPUACCT,
    HIERARCHY_MEMORY,
    HIERARCHY_PIDS,
    HIERARCHY_BLKIO,
    HIERARCHY_COUNT,
};

struct cgroup {
    const char *path;                 // "/", "/system.slice/cron.service"
    uint64_t inodes[HIERARCHY_COUNT]; // 0 in a hierarchy that lacks the group.
};

struct cgroup_tree {
    int fds[HIERARCHY_COUNT]; // The mount points, or -1.
    struct string_pool paths;
    VECTOR(struct cgroup) groups; // Sorted by path.
};

// Call cgroup_tree_deinit even after a failure. Groups that no path of the sink can match may be
// left out.
MUST_CHECK struct error *cgroup_tree_init(struct cgroup_tree *tree, struct counter_sink *sink);
void cgroup_tree_deinit(struct cgroup_tree *tree);
