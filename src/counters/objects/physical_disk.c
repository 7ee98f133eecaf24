#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "counters/objects/disk_statistics.h"
#include "os/file.h"

// Hardware has a device behind it, unlike a loop, RAID or mapped device, whose requests are counted
// again below it. Likewise, the requests of a hidden path to a multipath NVMe disk are counted
// again above it.
static bool is_hardware(struct kernel_files *files, int block_fd, const char *name)
{
    char path[DISK_NAME_SIZE + 16];
    snprintf(path, sizeof(path), "%s/device", name);
    if (faccessat(block_fd, path, F_OK, 0) < 0)
        return false;
    snprintf(path, sizeof(path), "%s/hidden", name);
    const char *hidden = kernel_file_at(files, block_fd, path);
    return !hidden || *hidden != '1';
}

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    struct kernel_files *files = counter_sink_files(sink);
    AUTO_VECTOR struct disks disks = {0};
    TRY(disks_read(files, &disks));
    AUTO_CLOSE int block_fd = kernel_directory_open(files, "/sys/block");
    if (block_fd < 0)
        return error_system(errno, "cannot open /sys/block, which tells disks from partitions");
    vector_for_each (disk, &disks) {
        char entry[DISK_NAME_SIZE];
        memcpy(entry, disk->name, sizeof(entry));
        for (char *slash = entry; (slash = strchr(slash, '/'));)
            *slash = '!';
        struct stat status;
        if (fstatat(block_fd, entry, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        bool counts = is_hardware(files, block_fd, entry);
        if (!counts && !disk->fields[DISK_READS] && !disk->fields[DISK_WRITES])
            continue;
        // A disk that is plugged in under an old name has a new entry.
        struct counter_raw *raws = counter_sink_add(
            sink, &(struct counter_instance){
                      .name = disk->name, .identity = status.st_ino, .not_in_total = !counts});
        if (raws)
            disk_set_traffic(disk, raws);
    }
    return NULL;
}

const struct counter_object physical_disk_object = {
    .name = "PhysicalDisk",
    .description = "Each whole block device. _Total counts only hardware.",
    .counters = disk_counters,
    .counter_count = DISK_TRAFFIC_COUNTERS,
    .has_instances = true,
    .sums_total = true,
    .collect = collect,
};
