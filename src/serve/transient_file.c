#include "serve/transient_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "os/file.h"

bool transient_file_init(struct transient_file *file, const char *path)
{
    const char *name = path_base_name(path);
    AUTO_FREE char *folder = text_format("%.*s.", (int)(name - path), path);
    AUTO_CLOSE int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int fd = folder_fd < 0 ? -1 : openat(folder_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0)
        *file = (struct transient_file){text_copy(name), take_descriptor(&folder_fd), fd};
    return fd >= 0;
}

void transient_file_deinit(struct transient_file *file)
{
    if (!file->name)
        return;
    struct stat ours, listed;
    if (fstat(file->fd, &ours) == 0 &&
        fstatat(file->folder_fd, file->name, &listed, AT_SYMLINK_NOFOLLOW) == 0 &&
        ours.st_dev == listed.st_dev && ours.st_ino == listed.st_ino)
        unlinkat(file->folder_fd, file->name, 0);
    close(file->fd);
    close(file->folder_fd);
    free(take_pointer(file->name));
}
