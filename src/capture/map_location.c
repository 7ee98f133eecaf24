#include "capture/map_location.h"

#include <fcntl.h>

#include "base/memory.h"
#include "os/file.h"
#include "system/processes.h"

enum {
    FORGOTTEN = 1,
    FOUND
};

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

void map_locator_deinit(struct map_locator *locator)
{
    id_map_deinit(&locator->states);
}

struct map_location map_locator_find(struct map_locator *locator, pid_t pid)
{
    uint32_t *state = id_map_slot(&locator->states, (uint32_t)pid, 0);
    if (*state == FOUND)
        return (struct map_location){0};
    *state = FOUND;
    return map_location_find(pid);
}

void map_locator_forget(struct map_locator *locator, pid_t pid)
{
    if (id_map_get(&locator->states, (uint32_t)pid, 0))
        *id_map_slot(&locator->states, (uint32_t)pid, 0) = FORGOTTEN;
}
