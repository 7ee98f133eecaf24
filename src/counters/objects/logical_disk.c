#include <errno.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "base/id_map.h"
#include "base/text.h"
#include "counters/objects/disk_statistics.h"
#include "counters/objects/mounts.h"

// Btrfs gives each mount a device number of its own, so only its source leads to the disk.
static const struct disk *find_disk(const struct kernel_files *files, const struct disks *disks,
                                    const struct mount *mount)
{
    dev_t device = mount->device;
    if (!major(device) && text_starts_with(mount->source, "/dev/")) {
        AUTO_FREE char *path = text_format("%s%s", files->root, mount->source);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISBLK(status.st_mode))
            device = status.st_rdev;
    }
    vector_for_each (disk, disks)
        if (disk->device == device)
            return disk;
    return NULL;
}

// Network and FUSE file systems are left out, as asking one for its space can hang.
static bool is_local_without_disk(const struct mount *mount)
{
    if (text_equal(mount->point, "/") &&
        (text_equal(mount->type, "overlay") || text_equal(mount->type, "tmpfs") ||
         text_equal(mount->type, "rootfs")))
        return true;
    return text_equal(mount->type, "zfs") || text_equal(mount->type, "btrfs") ||
           text_equal(mount->type, "bcachefs");
}

static void read_space(struct counter_sink *sink, const struct mount *mount,
                       struct counter_raw *raws)
{
    AUTO_FREE char *path = text_format("%s%s", counter_sink_files(sink)->root, mount->point);
    struct statvfs space;
    if (statvfs(path, &space) < 0) {
        counter_sink_warn(sink, "cannot read the free space of %s: %s", mount->point,
                          strerror(errno));
        return;
    }
    uint64_t free_bytes = space.f_bavail * space.f_frsize;
    uint64_t used_bytes = (space.f_blocks - space.f_bfree) * space.f_frsize;
    raws[DISK_FREE_PERCENT] = counter_known(free_bytes, used_bytes + free_bytes);
    raws[DISK_FREE_MEGABYTES] = counter_known(free_bytes, 0);
    raws[DISK_TOTAL_MEGABYTES] = counter_known(space.f_blocks * space.f_frsize, 0);
    raws[DISK_FREE_INODES] = space.f_files ? counter_known(space.f_favail, space.f_files) : ABSENT;
}

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    struct kernel_files *files = counter_sink_files(sink);
    AUTO_VECTOR struct disks disks = {0};
    TRY(disks_read(files, &disks));
    CLEANUP(mounts_deinit) struct mounts mounts = {0};
    TRY(mounts_read(files, &mounts));
    CLEANUP(id_map_deinit) struct id_map devices = {0};
    vector_for_each (mount, &mounts.visible) {
        const struct disk *disk = find_disk(files, &disks, mount);
        if (!disk && !is_local_without_disk(mount))
            continue;
        dev_t device = disk ? disk->device : mount->device;
        size_t known_devices = devices.count;
        bool is_first_mount = id_map_number(&devices, 0, device) > known_devices;
        struct counter_instance instance = {
            .name = mount->point,
            .alias = disk && is_first_mount ? disk->name : NULL,
            .identity = device << 32 ^ mount->id,
            .not_in_total = !is_first_mount,
        };
        struct counter_raw *raws = counter_sink_add(sink, &instance);
        if (!raws)
            continue;
        disk_set_traffic(disk, raws);
        if (counter_sink_instance_needs(sink) & DISK_NEEDS_SPACE)
            read_space(sink, mount, raws);
    }
    return NULL;
}

const struct counter_object logical_disk_object = {
    .name = "LogicalDisk",
    .description = "Each local file system, by mount point or device.",
    .counters = disk_counters,
    .counter_count = DISK_COUNTERS,
    .has_instances = true,
    .sums_total = true,
    .collect = collect,
};
