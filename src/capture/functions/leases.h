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
    int fd;         // Open to the end, so that no other file gets its inode.
    uint64_t batch; // That has its points.
    bool is_broken;
};

// A zeroed one is empty.
struct leases VECTOR_OF(struct lease);

void leases_deinit(struct leases *leases);
// A file system without leases gives no such protection.
void leases_add(struct leases *leases, int file_fd, uint64_t batch);
// One that a writer is waiting for, or NULL.
struct lease *leases_find_wanted(const struct leases *leases);
void lease_give_up(struct lease *lease);
// Whether that file's has been given up. The kernel still has its old instructions then.
bool leases_have_broken(const struct leases *leases, const struct stat *file);
