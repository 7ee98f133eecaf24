#include "os/sudo.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"

#define MAX_LINKS 40
#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

bool sudo_find_user(uid_t *ret_uid, gid_t *ret_gid)
{
    return parse_user_id(getenv("SUDO_UID") ?: "", ret_uid) &&
           parse_user_id(getenv("SUDO_GID") ?: "", ret_gid) && *ret_uid && geteuid() == 0;
}

bool sudo_is_active(void)
{
    return sudo_find_user(&(uid_t){0}, &(gid_t){0});
}

bool sudo_user_owns(int fd)
{
    uid_t uid;
    struct stat status;
    return sudo_find_user(&uid, &(gid_t){0}) && fstat(fd, &status) == 0 && status.st_uid == uid;
}

void sudo_give_to_user(int fd)
{
    uid_t uid;
    gid_t gid;
    // On a filesystem without owners the file stays root's, which is safe.
    if (sudo_find_user(&uid, &gid) && fchown(fd, uid, gid) < 0)
        return;
}

static int walk(int start_fd, char *path, unsigned *links);

// NOLINTNEXTLINE(misc-no-recursion): MAX_LINKS bounds it.
static int enter(int folder_fd, const char *name, unsigned *links)
{
    int fd = openat(folder_fd, name, FOLDER_FLAGS | O_NOFOLLOW);
    if (fd >= 0 || errno != ENOTDIR)
        return fd;
    struct stat folder, link;
    if (fstat(folder_fd, &folder) < 0 || fstatat(folder_fd, name, &link, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    if (!S_ISLNK(link.st_mode) || link.st_uid || folder.st_uid ||
        folder.st_mode & (S_IWGRP | S_IWOTH) || ++*links > MAX_LINKS) {
        errno = S_ISLNK(link.st_mode) ? ELOOP : ENOTDIR;
        return -1;
    }
    // The links of /proc, such as a process's root, do not lead where their text says.
    struct statfs filesystem;
    if (fstatfs(folder_fd, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC)
        return openat(folder_fd, name, FOLDER_FLAGS);
    char target[PATH_MAX] = "";
    return readlinkat(folder_fd, name, target, sizeof(target) - 1) < 0
               ? -1
               : walk(folder_fd, target, links);
}

// Opens the folder `path`, which it takes apart, or sets errno.
// NOLINTNEXTLINE(misc-no-recursion)
static int walk(int start_fd, char *path, unsigned *links)
{
    int fd = openat(start_fd, *path == '/' ? "/" : ".", FOLDER_FLAGS);
    for (const char *name; fd >= 0 && (name = strsep(&path, "/"));) {
        if (!*name)
            continue;
        AUTO_CLOSE int parent_fd = fd;
        fd = enter(parent_fd, name, links);
    }
    return fd;
}

int pinned_path_init(struct pinned_path *pinned, const char *path)
{
    *pinned = (struct pinned_path){text_copy(path), -1};
    if (!*path || !sudo_is_active())
        return 0;
    const char *name = path_base_name(path);
    AUTO_FREE char *folder = text_format("%.*s", (int)(name - path), path);
    pinned->folder_fd = walk(AT_FDCWD, folder, &(unsigned){0});
    if (pinned->folder_fd < 0)
        return errno;
    // Without /proc, the path has been checked, but is not pinned.
    if (access("/proc/self/fd", F_OK) == 0) {
        free(pinned->path);
        pinned->path = text_format("/proc/self/fd/%d/%s", pinned->folder_fd, name);
    }
    return 0;
}

void pinned_path_deinit(struct pinned_path *pinned)
{
    if (pinned->path)
        cleanup_descriptor(&pinned->folder_fd);
    free(take_pointer(pinned->path));
}

char *pinned_path_beside(const struct pinned_path *pinned, const char *name)
{
    const char *path = pinned->path;
    return text_format("%.*s%s", (int)(path_base_name(path) - path), path, name);
}
