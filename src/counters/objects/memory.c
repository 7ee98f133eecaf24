#include "counters/objects/objects.h"

enum {
    MEMINFO = 1 << 0,
    VMSTAT = 1 << 1
};

static const struct counter_definition counters[] = {
    {"Available Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: MemAvailable",
     "Memory that programs can take without swapping, reclaimable caches included."},
    {"Available KBytes", RAW_BYTES, MEMINFO, "/proc/meminfo: MemAvailable",
     "Available Bytes, in units of 1,024.", .scale = 1.0 / KIB},
    {"Available MBytes", RAW_BYTES, MEMINFO, "/proc/meminfo: MemAvailable",
     "Available Bytes, in units of 1,048,576.", .scale = 1.0 / MIB},
    {"Total Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: MemTotal",
     "Physical memory that the kernel can use."},
    {"Free & Zero Page List Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: MemFree",
     "Memory that holds nothing, not even a cache."},
    {"Committed Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: Committed_AS",
     "Memory that has been promised to programs, touched or not."},
    {"Commit Limit", RAW_BYTES, MEMINFO, "/proc/meminfo: CommitLimit",
     "The most that may be promised. It is enforced only if vm.overcommit_memory is 2."},
    {"% Committed Bytes In Use", COUNTER_FRACTION, COUNTER_UNIT_BYTES, MEMINFO,
     "/proc/meminfo: Committed_AS / CommitLimit",
     "Committed Bytes against the limit. Overcommit can take it past 100."},
    {"Cache Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: Cached",
     "The page cache, with tmpfs and shared memory."},
    {"Buffer Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: Buffers",
     "Cached blocks of raw devices, mostly file system metadata."},
    {"Modified Page List Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: Dirty",
     "Changed file data that waits to be written."},
    {"Anonymous Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: AnonPages",
     "Programs' resident heaps and stacks."},
    {"Pool Paged Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: SReclaimable",
     "Kernel objects that can be dropped when memory is short."},
    {"Pool Nonpaged Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: SUnreclaim",
     "Kernel objects that must stay in memory."},
    {"Page Table Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: PageTables",
     "Memory that holds page tables."},
    {"Swap Total Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: SwapTotal",
     "The size of all swap areas."},
    {"Swap Free Bytes", RAW_BYTES, MEMINFO, "/proc/meminfo: SwapFree",
     "Swap space that is not in use."},
    {"Page Faults/sec", COUNT_RATE, VMSTAT, "/proc/vmstat: pgfault",
     "Page faults, minor and major."},
    {"Page Reads/sec", COUNT_RATE, VMSTAT, "/proc/vmstat: pgmajfault",
     "Major faults: those that had to wait for a disk."},
    {"Pages/sec", COUNT_RATE, VMSTAT, "/proc/vmstat: pswpin + pswpout",
     "Pages moved to or from swap."},
    {"Pages Input/sec", COUNT_RATE, VMSTAT, "/proc/vmstat: pswpin", "Pages read from swap."},
    {"Pages Output/sec", COUNT_RATE, VMSTAT, "/proc/vmstat: pswpout", "Pages written to swap."},
    {"Pages Reclaimed/sec", COUNT_RATE, VMSTAT, "/proc/vmstat: pgsteal_anon + pgsteal_file",
     "Pages taken from programs and caches because memory was short."},
    {"Out of Memory Kills", COUNTER_DELTA, COUNTER_UNIT_NONE, VMSTAT, "/proc/vmstat: oom_kill",
     "Processes killed for lack of memory during the interval."},
};

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    struct counter_raw *raws = counter_sink_add(sink, &(struct counter_instance){0});
    if (!raws)
        return NULL;
    const char *text;
    if (counter_sink_needs(sink) & MEMINFO) {
        TRY(kernel_file_read(counter_sink_files(sink), "/proc/meminfo", &text));
        read_counters_of_file(object, MEMINFO, text, raws);
    }
    if (counter_sink_needs(sink) & VMSTAT) {
        TRY(kernel_file_read(counter_sink_files(sink), "/proc/vmstat", &text));
        read_counters_of_file(object, VMSTAT, text, raws);
    }
    return NULL;
}

const struct counter_object memory_object = {
    .name = "Memory",
    .description = "Physical memory, commitment and paging.",
    .counters = counters,
    .counter_count = ARRAY_COUNT(counters),
    .collect = collect,
};
