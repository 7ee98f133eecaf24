// Where a process that generates code keeps its perf map. Only /proc knows, while the process runs,
// so the draining thread looks it up as soon as the first such code is mapped.
#pragma once

#include <sys/types.h>

struct map_location {
    pid_t namespace_pid; // 0 if it has not been looked up, and then the rest means nothing.
    uid_t owner;
    // A container's /tmp, which this keeps after the container has gone, or -1 if it has none.
    // AT_FDCWD if the process shares ours.
    int directory_fd;
};

struct map_location map_location_find(pid_t pid);
// Leaves it as it is if the process has gone.
void map_location_update(struct map_location *location, pid_t pid);
void map_location_deinit(struct map_location *location);
