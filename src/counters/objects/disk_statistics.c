#include "counters/objects/disk_statistics.h"

#include <stdio.h>
#include <sys/sysmacros.h>

// /proc/diskstats uses this size, whatever the device's own.
#define SECTOR_SIZE 512

enum {
    TRANSFERS,
    READS,
    WRITES,
    BYTES,
    READ_BYTES,
    WRITE_BYTES,
    TRANSFER_TIME,
    READ_TIME,
    WRITE_TIME,
    TRANSFER_SIZE,
    READ_SIZE,
    WRITE_SIZE,
    QUEUE,
    READ_QUEUE,
    WRITE_QUEUE,
    CURRENT_QUEUE,
    BUSY,
    READ_BUSY,
    WRITE_BUSY,
    IDLE,
    TRAFFIC_COUNT,
};
_Static_assert((int)TRAFFIC_COUNT == DISK_TRAFFIC_COUNTERS, "the header counts them");

#define LATENCY COUNTER_AVERAGE_TIMER, COUNTER_UNIT_SECONDS, 0
#define SIZE COUNTER_AVERAGE, COUNTER_UNIT_BYTES, 0
#define QUEUE_LENGTH COUNTER_RATE, COUNTER_UNIT_SECONDS, 0
#define STATS "/proc/diskstats: "

const struct counter_definition disk_counters[DISK_COUNTERS] = {
    [TRANSFERS] = {"Disk Transfers/sec", COUNT_RATE, 0, STATS "reads + writes",
                   "Reads and writes that completed, after merging."},
    [READS] = {"Disk Reads/sec", COUNT_RATE, 0, STATS "reads", "Reads that completed."},
    [WRITES] = {"Disk Writes/sec", COUNT_RATE, 0, STATS "writes", "Writes that completed."},
    [BYTES] = {"Disk Bytes/sec", BYTE_RATE, 0, STATS "sectors read + written",
               "Bytes read and written."},
    [READ_BYTES] = {"Disk Read Bytes/sec", BYTE_RATE, 0, STATS "sectors read", "Bytes read."},
    [WRITE_BYTES] = {"Disk Write Bytes/sec", BYTE_RATE, 0, STATS "sectors written",
                     "Bytes written."},
    [TRANSFER_TIME] = {"Avg. Disk sec/Transfer", LATENCY, STATS "ms reading + writing",
                       "Seconds that a read or write took, with its time in the queue."},
    [READ_TIME] = {"Avg. Disk sec/Read", LATENCY, STATS "ms reading", "Seconds that a read took."},
    [WRITE_TIME] = {"Avg. Disk sec/Write", LATENCY, STATS "ms writing",
                    "Seconds that a write took."},
    [TRANSFER_SIZE] = {"Avg. Disk Bytes/Transfer", SIZE, STATS "sectors read + written",
                       "The size of a read or write."},
    [READ_SIZE] = {"Avg. Disk Bytes/Read", SIZE, STATS "sectors read", "The size of a read."},
    [WRITE_SIZE] = {"Avg. Disk Bytes/Write", SIZE, STATS "sectors written", "The size of a write."},
    [QUEUE] = {"Avg. Disk Queue Length", QUEUE_LENGTH, STATS "weighted ms",
               "Requests that were queued or being served, on average."},
    [READ_QUEUE] = {"Avg. Disk Read Queue Length", QUEUE_LENGTH, STATS "ms reading",
                    "Reads that were queued or being served, on average."},
    [WRITE_QUEUE] = {"Avg. Disk Write Queue Length", QUEUE_LENGTH, STATS "ms writing",
                     "Writes that were queued or being served, on average."},
    [CURRENT_QUEUE] = {"Current Disk Queue Length", RAW_COUNT, 0, STATS "in progress",
                       "Requests in progress at this moment."},
    [BUSY] = {"% Disk Time", TIMER, 0, STATS "ms doing I/O",
              "Time with any request in progress, as iostat's %util. _Total is the mean.",
              .is_share = true},
    [READ_BUSY] = {"% Disk Read Time", TIMER, 0, STATS "ms reading",
                   "The time of all reads. Those that overlap take it past 100."},
    [WRITE_BUSY] = {"% Disk Write Time", TIMER, 0, STATS "ms writing",
                    "The time of all writes. Those that overlap take it past 100."},
    [IDLE] = {"% Idle Time", COUNTER_INVERSE_TIMER, COUNTER_UNIT_SECONDS, 0, STATS "ms doing I/O",
              "Time with no request in progress. _Total is the mean.", .is_share = true},
    [DISK_FREE_PERCENT] = {"% Free Space", COUNTER_FRACTION, COUNTER_UNIT_BYTES, DISK_NEEDS_SPACE,
                           "statvfs: f_bavail / (used + f_bavail)",
                           "Space that any user may fill: 100 less df's Use%."},
    [DISK_FREE_MEGABYTES] = {"Free Megabytes", RAW_BYTES, DISK_NEEDS_SPACE, "statvfs: f_bavail",
                             "Space that any user may fill, in units of 1,048,576 bytes.",
                             .scale = 1.0 / MIB},
    [DISK_TOTAL_MEGABYTES] = {"Total Megabytes", RAW_BYTES, DISK_NEEDS_SPACE, "statvfs: f_blocks",
                              "The size of the file system, in units of 1,048,576 bytes.",
                              .scale = 1.0 / MIB},
    [DISK_FREE_INODES] = {"% Free Inodes", COUNTER_FRACTION, COUNTER_UNIT_NONE, DISK_NEEDS_SPACE,
                          "statvfs: f_favail / f_files",
                          "Files that can still be created, where their number is fixed."},
};

struct error *disks_read(struct kernel_files *files, struct disks *ret)
{
    const char *text;
    TRY(kernel_file_read(files, "/proc/diskstats", &text));
    for_each_line (line, text) {
        const char *next = line;
        uint64_t numbers[2];
        if (scan_numbers(&next, numbers, 2) < 2)
            continue;
        struct disk disk = {.device = makedev(numbers[0], numbers[1])};
        next += strspn(next, " ");
        size_t length = strcspn(next, " \n");
        snprintf(disk.name, sizeof(disk.name), "%.*s", (int)length, next);
        next += length;
        if (scan_numbers(&next, disk.fields, DISK_FIELD_COUNT) == DISK_FIELD_COUNT)
            vector_push(ret, disk);
    }
    return NULL;
}

void disk_set_traffic(const struct disk *disk, struct counter_raw *raws)
{
    if (!disk) {
        for (size_t i = 0; i < TRAFFIC_COUNT; i++)
            raws[i] = ABSENT;
        return;
    }
    const uint64_t *fields = disk->fields;
    uint64_t reads = fields[DISK_READS], writes = fields[DISK_WRITES];
    uint64_t read_bytes = fields[DISK_READ_SECTORS] * SECTOR_SIZE;
    uint64_t write_bytes = fields[DISK_WRITE_SECTORS] * SECTOR_SIZE;
    uint64_t read_ns = fields[DISK_READ_MS] * NS_PER_MS;
    uint64_t write_ns = fields[DISK_WRITE_MS] * NS_PER_MS;
    raws[TRANSFERS] = counter_known(reads + writes, 0);
    raws[READS] = counter_known(reads, 0);
    raws[WRITES] = counter_known(writes, 0);
    raws[BYTES] = counter_known(read_bytes + write_bytes, 0);
    raws[READ_BYTES] = counter_known(read_bytes, 0);
    raws[WRITE_BYTES] = counter_known(write_bytes, 0);
    raws[TRANSFER_TIME] = counter_known(read_ns + write_ns, reads + writes);
    raws[READ_TIME] = counter_known(read_ns, reads);
    raws[WRITE_TIME] = counter_known(write_ns, writes);
    raws[TRANSFER_SIZE] = counter_known(read_bytes + write_bytes, reads + writes);
    raws[READ_SIZE] = counter_known(read_bytes, reads);
    raws[WRITE_SIZE] = counter_known(write_bytes, writes);
    raws[QUEUE] = counter_known(fields[DISK_QUEUE_MS] * NS_PER_MS, 0);
    raws[READ_QUEUE] = raws[READ_BUSY] = counter_known(read_ns, 0);
    raws[WRITE_QUEUE] = raws[WRITE_BUSY] = counter_known(write_ns, 0);
    raws[CURRENT_QUEUE] = counter_known(fields[DISK_IN_FLIGHT], 0);
    raws[BUSY] = raws[IDLE] = counter_known(fields[DISK_BUSY_MS] * NS_PER_MS, 0);
}
