// Where a process that generates code keeps its perf map. Only /proc knows, while the process runs,
// so the draining thread looks it up as soon as the first such code is mapped.
#pragma once

#include <sys/types.h>

#include "system/processes.h"

struct map_location {
    pid_t namespace_pid; // 0 until looked up, and the other members are then unset.
    uid_t owner;
    // A descriptor of a container's /tmp, which stays valid after the container has gone, or -1 if
    // it has none. AT_FDCWD if the process shares ours.
    int directory_fd;
};

// Whether a file with that owner may name the process's code. Anyone can write to /tmp.
static inline bool map_location_trusts(const struct map_location *location, uid_t owner)
{
    return !owner || owner == location->owner;
}

struct map_location map_location_find(pid_t pid);
// Leaves `location` unchanged if the process has gone.
void map_location_update(struct map_location *location, pid_t pid);
void map_location_deinit(struct map_location *location);

// Opens the jitdump that thread `tid` has mapped as its marker.
MUST_CHECK struct error *open_mapped_jitdump(pid_t tid, const struct executable_mapping *mapping,
                                             int *ret_fd);
