#include "capture/map_location.h"

#include <fcntl.h>

#include "os/file.h"
#include "system/processes.h"

void map_location_update(struct map_location *location, pid_t pid)
{
    struct task_status status;
    if (!task_read_status(pid, &status))
        return;
    AUTO_CLOSE int root_fd = process_open_foreign_root(pid);
    // One that is exiting has a status but no root any more.
    if (root_fd < 0 && location->namespace_pid) {
        location->owner = status.uid;
        return;
    }
    map_location_deinit(location);
    *location = (struct map_location){
        status.namespace_pid, status.uid,
        root_fd < 0 ? AT_FDCWD : openat(root_fd, "tmp", O_PATH | O_DIRECTORY | O_CLOEXEC)};
}

struct map_location map_location_find(pid_t pid)
{
    struct map_location location = {0};
    map_location_update(&location, pid);
    return location.namespace_pid ? location : (struct map_location){pid, geteuid(), AT_FDCWD};
}

void map_location_deinit(struct map_location *location)
{
    if (location->namespace_pid)
        cleanup_descriptor(&location->directory_fd);
    *location = (struct map_location){0};
}
