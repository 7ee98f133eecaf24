#include "capture/map_location.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "os/file.h"

void map_location_update(struct map_location *location, pid_t pid)
{
    struct task_status status;
    if (!task_read_status(pid, &status))
        return;
    AUTO_CLOSE int root_fd = process_open_foreign_root(pid);
    // A process that is exiting still has a status, but no root.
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

struct error *open_mapped_jitdump(pid_t tid, const struct executable_mapping *mapping, int *ret_fd)
{
    CLEANUP(map_location_deinit) struct map_location location = map_location_find(tid);
    // The first path needs privileges, and the last works once the process is gone.
    AUTO_FREE char *by_mapping = process_mapping_link(tid, mapping);
    AUTO_FREE char *by_root = text_format("/proc/%d/root%s", tid, mapping->path);
    const char *const paths[] = {by_mapping, by_root, mapping->path};
    for (size_t i = 0; i < ARRAY_COUNT(paths); i++) {
        AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, paths[i], i ? O_NOFOLLOW : 0);
        struct stat status;
        if (fd < 0 || fstat(fd, &status) < 0 || status.st_ino != mapping->inode)
            continue;
        if (!map_location_trusts(&location, status.st_uid))
            return error_failure("%s was not read, as it belongs to neither its process's user nor "
                                 "root; delete it, and record again",
                                 mapping->path);
        *ret_fd = take_descriptor(&fd);
        return NULL;
    }
    return error_failure("%s was deleted or replaced before it could be opened; keep it until "
                         "the recording ends",
                         mapping->path);
}
