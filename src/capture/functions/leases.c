#include "capture/functions/leases.h"

#include <fcntl.h>
#include <signal.h>

#include "os/file.h"

void leases_deinit(struct leases *leases)
{
    vector_for_each (lease, leases) {
        lease_give_up(lease);
        close(lease->fd);
    }
    vector_deinit(leases);
}

void leases_add(struct leases *leases, int file_fd, uint64_t batch)
{
    AUTO_CLOSE int fd = open(descriptor_path(file_fd).text, O_RDONLY | O_CLOEXEC);
    // A lease needs a signal, and SIGURG is ignored by default.
    if (fd >= 0 && !fcntl(fd, F_SETSIG, SIGURG) && !fcntl(fd, F_SETLEASE, F_RDLCK))
        vector_push(leases, {take_descriptor(&fd), batch});
}

struct lease *leases_find_wanted(const struct leases *leases)
{
    vector_for_each (lease, leases)
        if (!lease->is_broken && fcntl(lease->fd, F_GETLEASE) == F_UNLCK)
            return lease;
    return NULL;
}

void lease_give_up(struct lease *lease)
{
    fcntl(lease->fd, F_SETLEASE, F_UNLCK);
    lease->is_broken = true;
}

bool leases_have_broken(const struct leases *leases, const struct stat *file)
{
    struct stat leased;
    vector_for_each (lease, leases)
        if (lease->is_broken && !fstat(lease->fd, &leased) && leased.st_dev == file->st_dev &&
            leased.st_ino == file->st_ino)
            return true;
    return false;
}
