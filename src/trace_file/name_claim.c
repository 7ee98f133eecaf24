#include "trace_file/name_claim.h"

#include <fcntl.h>
#include <xxhash.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"

#define CLAIM_ATTEMPTS 12
#define MAX_BACKOFF_US 2000
// Past any data, since on SMB a lock keeps readers out.
#define MARK_OFFSET (INT64_MAX - 1)

// A folder can only have shared locks, so a rival is found by looking after the lock is taken.
static void set_lock(int fd, off_t offset, short type)
{
    fcntl(fd, F_OFD_SETLK, &(struct flock){type, SEEK_SET, offset, 1});
}

static bool is_locked_by_another(int fd, off_t offset)
{
    struct flock lock = {F_WRLCK, SEEK_SET, offset, 1};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static void release(int fd)
{
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

static bool try_name(int folder_fd, const char *name)
{
    off_t offset = (off_t)(XXH3_64bits(name, strlen(name)) >> 2);
    set_lock(folder_fd, offset, F_RDLCK);
    return !is_locked_by_another(folder_fd, offset);
}

// Two that come at once see each other. Both then step back, and one returns first.
static bool try_names(int folder_fd, const char *name)
{
    AUTO_FREE char *old = text_format("%s.old", name);
    for (int attempt = 0; attempt < CLAIM_ATTEMPTS; attempt++) {
        if (try_name(folder_fd, name) && try_name(folder_fd, old))
            return true;
        release(folder_fd);
        usleep((useconds_t)(clock_now_ns() % MAX_BACKOFF_US));
    }
    return false;
}

bool name_claim_init(struct name_claim *claim, const char *path)
{
    const char *name = path_base_name(path);
    AUTO_FREE char *folder = text_format("%.*s.", (int)(name - path), path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *claim = (struct name_claim){fd >= 0, fd};
    return (fd < 0 || try_names(fd, name)) && !name_is_being_written(path);
}

// A forked child may still have the descriptor, so closing it is not enough.
void name_claim_deinit(struct name_claim *claim)
{
    if (claim->is_held) {
        release(claim->folder_fd);
        close(claim->folder_fd);
    }
    claim->is_held = false;
}

void mark_being_written(int fd, bool is_being_written)
{
    set_lock(fd, MARK_OFFSET, is_being_written ? F_WRLCK : F_UNLCK);
}

static bool has_mark(const char *path)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, O_NOFOLLOW);
    return fd >= 0 && is_locked_by_another(fd, MARK_OFFSET);
}

bool name_is_being_written(const char *path)
{
    AUTO_FREE char *old = text_format("%s.old", path);
    return has_mark(path) || has_mark(old);
}
