// /proc/diskstats, and the counters that PhysicalDisk and LogicalDisk both make from it.
#pragma once

#include "counters/objects/objects.h"

#define DISK_NAME_SIZE 64

enum disk_field {
    DISK_READS,
    DISK_READS_MERGED,
    DISK_READ_SECTORS,
    DISK_READ_MS,
    DISK_WRITES,
    DISK_WRITES_MERGED,
    DISK_WRITE_SECTORS,
    DISK_WRITE_MS,
    DISK_IN_FLIGHT,
    DISK_BUSY_MS,
    DISK_QUEUE_MS,
    DISK_FIELD_COUNT,
};

struct disk {
    dev_t device;
    char name[DISK_NAME_SIZE];
    uint64_t fields[DISK_FIELD_COUNT];
};

struct disks VECTOR_OF(struct disk);

// Appends every disk and partition.
MUST_CHECK struct error *disks_read(struct kernel_files *files, struct disks *ret);

// The traffic counters come first. Only a LogicalDisk has the others.
enum {
    DISK_TRAFFIC_COUNTERS = 20,
    DISK_FREE_PERCENT = DISK_TRAFFIC_COUNTERS,
    DISK_FREE_MEGABYTES,
    DISK_TOTAL_MEGABYTES,
    DISK_FREE_INODES,
    DISK_COUNTERS,
};
enum {
    DISK_NEEDS_SPACE = 1 << 0
};

extern const struct counter_definition disk_counters[DISK_COUNTERS];

// If `disk` is NULL, the counters are absent.
void disk_set_traffic(const struct disk *disk, struct counter_raw *raws);
