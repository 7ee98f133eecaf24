// Learns that a probed file is about to be overwritten in place, as by cp.
//
// The kernel keeps a uprobe at its offset whatever the file holds, and would put breakpoints into
// the middle of the new instructions. A read lease makes the writer's open wait until they are
// gone.
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "base/vector.h"

struct lease {
    int fd;         // Kept open, so that no other file gets its inode.
    uint64_t batch; // The batch that has the file's points.
    bool is_broken;
};

// A zeroed list is empty.
struct leases VECTOR_OF(struct lease);

void leases_deinit(struct leases *leases);
// A file system without leases gives no such protection.
void leases_add(struct leases *leases, int file_fd, uint64_t batch);
// Returns a lease that a writer is waiting for, or NULL.
struct lease *leases_find_wanted(const struct leases *leases);
void lease_give_up(struct lease *lease);
// Whether the lease on that file has been given up. The kernel then still has the file's old
// instructions.
bool leases_have_broken(const struct leases *leases, const struct stat *file);
