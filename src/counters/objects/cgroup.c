#include <errno.h>

#include "base/id_map.h"
#include "base/text.h"
#include "counters/objects/cgroup_tree.h"
#include "counters/objects/objects.h"

enum {
    PROCESSOR_TIME,
    USER_TIME,
    PRIVILEGED_TIME,
    THROTTLED_TIME,
    THROTTLES,
    MEMORY,
    MEMORY_LIMIT,
    ANONYMOUS,
    CACHE,
    PAGE_FAULTS,
    MAJOR_FAULTS,
    KILLS,
    THREADS,
    READ_BYTES,
    WRITE_BYTES,
    READS,
    WRITES,
    CPU_STALL,
    MEMORY_STALL,
    IO_STALL,
    COUNTERS,
};

// Each counter needs its own bit, as the file that it is in depends on the version.
#define OWN(counter) (1U << (counter))

static const struct counter_definition counters[COUNTERS] = {
    [PROCESSOR_TIME] = {"% Processor Time", TIMER, OWN(PROCESSOR_TIME), "cpu.stat: usage_usec",
                        "Time that its threads ran. 100 is one whole CPU."},
    [USER_TIME] = {"% User Time", TIMER, OWN(USER_TIME), "cpu.stat: user_usec",
                   "Time in programs' own code."},
    [PRIVILEGED_TIME] = {"% Privileged Time", TIMER, OWN(PRIVILEGED_TIME), "cpu.stat: system_usec",
                         "Time in the kernel."},
    [THROTTLED_TIME] = {"% Throttled Time", TIMER, OWN(THROTTLED_TIME), "cpu.stat: throttled_usec",
                        "Time that its CPU quota held it back, summed over CPUs."},
    [THROTTLES] = {"Throttled Periods/sec", COUNT_RATE, OWN(THROTTLES), "cpu.stat: nr_throttled",
                   "Periods in which it used up its quota."},
    [MEMORY] = {"Memory Bytes", RAW_BYTES, OWN(MEMORY), "memory.current",
                "Memory that is charged to it, caches included."},
    [MEMORY_LIMIT] = {"Memory Limit Bytes", RAW_BYTES, OWN(MEMORY_LIMIT), "memory.max",
                      "Its own memory limit, if it has one."},
    [ANONYMOUS] = {"Anonymous Bytes", RAW_BYTES, OWN(ANONYMOUS), "memory.stat: anon",
                   "Its resident heaps and stacks."},
    [CACHE] = {"Cache Bytes", RAW_BYTES, OWN(CACHE), "memory.stat: file", "Its page cache."},
    [PAGE_FAULTS] = {"Page Faults/sec", COUNT_RATE, OWN(PAGE_FAULTS), "memory.stat: pgfault",
                     "Page faults, minor and major."},
    [MAJOR_FAULTS] = {"Major Faults/sec", COUNT_RATE, OWN(MAJOR_FAULTS), "memory.stat: pgmajfault",
                      "Page faults that had to wait for a disk."},
    [KILLS] = {"Out of Memory Kills", COUNTER_DELTA, COUNTER_UNIT_NONE, OWN(KILLS),
               "memory.events: oom_kill",
               "Its processes that were killed for lack of memory during the interval."},
    [THREADS] = {"Thread Count", RAW_COUNT, OWN(THREADS), "pids.current", "Its threads."},
    [READ_BYTES] = {"Disk Read Bytes/sec", BYTE_RATE, OWN(READ_BYTES), "io.stat: rbytes",
                    "Bytes read, summed over block devices, stacked ones included."},
    [WRITE_BYTES] = {"Disk Write Bytes/sec", BYTE_RATE, OWN(WRITE_BYTES), "io.stat: wbytes",
                     "Bytes written, summed over block devices."},
    [READS] = {"Disk Reads/sec", COUNT_RATE, OWN(READS), "io.stat: rios",
               "Reads, summed over block devices."},
    [WRITES] = {"Disk Writes/sec", COUNT_RATE, OWN(WRITES), "io.stat: wios",
                "Writes, summed over block devices."},
    [CPU_STALL] = {"% CPU Stall Time", TIMER, OWN(CPU_STALL), "cpu.pressure: some total",
                   "Time in which at least one of its threads waited for a CPU.", .is_share = true},
    [MEMORY_STALL] = {"% Memory Stall Time", TIMER, OWN(MEMORY_STALL),
                      "memory.pressure: some total",
                      "Time in which at least one of its threads waited for memory.",
                      .is_share = true},
    [IO_STALL] = {"% IO Stall Time", TIMER, OWN(IO_STALL), "io.pressure: some total",
                  "Time in which at least one of its threads waited for I/O.", .is_share = true},
};

// "max" means no limit, and version 1 says the same with a number near the largest.
static bool find_lone_number(const char *text, const char *key, uint64_t *ret)
{
    return scan_numbers(&text, ret, 1) && *ret < UINT64_C(1) << 62;
}

// These files have lines for each device that the group has used.
static bool sum_devices(const char *text, const char *key, uint64_t *ret)
{
    *ret = 0;
    while ((text = strstr(text, key))) {
        text += strlen(key);
        uint64_t number;
        if (scan_numbers(&text, &number, 1))
            *ret += number;
    }
    return true;
}

#define IN_TICKS 0

struct place {
    unsigned counter;
    enum hierarchy hierarchy;
    const char *file, *key;
    field_finder *find;
    uint64_t multiplier;
};

// A counter is read from the first of its places that has it. The entries of one file are adjacent.
static const struct place places[] = {
    {PROCESSOR_TIME, HIERARCHY_CPUACCT, "cpuacct.usage", "", find_lone_number, 1},
    {USER_TIME, HIERARCHY_CPUACCT, "cpuacct.stat", "user", find_field, IN_TICKS},
    {PRIVILEGED_TIME, HIERARCHY_CPUACCT, "cpuacct.stat", "system", find_field, IN_TICKS},
    {THROTTLED_TIME, HIERARCHY_CPU, "cpu.stat", "throttled_time", find_field, 1},
    {THROTTLES, HIERARCHY_CPU, "cpu.stat", "nr_throttled", find_field, 1},
    {MEMORY, HIERARCHY_MEMORY, "memory.usage_in_bytes", "", find_lone_number, 1},
    {MEMORY_LIMIT, HIERARCHY_MEMORY, "memory.limit_in_bytes", "", find_lone_number, 1},
    {ANONYMOUS, HIERARCHY_MEMORY, "memory.stat", "total_rss", find_field, 1},
    {CACHE, HIERARCHY_MEMORY, "memory.stat", "total_cache", find_field, 1},
    {PAGE_FAULTS, HIERARCHY_MEMORY, "memory.stat", "total_pgfault", find_field, 1},
    {MAJOR_FAULTS, HIERARCHY_MEMORY, "memory.stat", "total_pgmajfault", find_field, 1},
    {KILLS, HIERARCHY_MEMORY, "memory.oom_control", "oom_kill", find_field, 1},
    {THREADS, HIERARCHY_PIDS, "pids.current", "", find_lone_number, 1},
    {READ_BYTES, HIERARCHY_BLKIO, "blkio.throttle.io_service_bytes_recursive", " Read", sum_devices,
     1},
    {WRITE_BYTES, HIERARCHY_BLKIO, "blkio.throttle.io_service_bytes_recursive", " Write",
     sum_devices, 1},
    {READS, HIERARCHY_BLKIO, "blkio.throttle.io_serviced_recursive", " Read", sum_devices, 1},
    {WRITES, HIERARCHY_BLKIO, "blkio.throttle.io_serviced_recursive", " Write", sum_devices, 1},

    {PROCESSOR_TIME, HIERARCHY_UNIFIED, "cpu.stat", "usage_usec", find_field, NS_PER_US},
    {USER_TIME, HIERARCHY_UNIFIED, "cpu.stat", "user_usec", find_field, NS_PER_US},
    {PRIVILEGED_TIME, HIERARCHY_UNIFIED, "cpu.stat", "system_usec", find_field, NS_PER_US},
    {THROTTLED_TIME, HIERARCHY_UNIFIED, "cpu.stat", "throttled_usec", find_field, NS_PER_US},
    {THROTTLES, HIERARCHY_UNIFIED, "cpu.stat", "nr_throttled", find_field, 1},
    {MEMORY, HIERARCHY_UNIFIED, "memory.current", "", find_lone_number, 1},
    {MEMORY_LIMIT, HIERARCHY_UNIFIED, "memory.max", "", find_lone_number, 1},
    {ANONYMOUS, HIERARCHY_UNIFIED, "memory.stat", "anon", find_field, 1},
    {CACHE, HIERARCHY_UNIFIED, "memory.stat", "file", find_field, 1},
    {PAGE_FAULTS, HIERARCHY_UNIFIED, "memory.stat", "pgfault", find_field, 1},
    {MAJOR_FAULTS, HIERARCHY_UNIFIED, "memory.stat", "pgmajfault", find_field, 1},
    {KILLS, HIERARCHY_UNIFIED, "memory.events", "oom_kill", find_field, 1},
    {THREADS, HIERARCHY_UNIFIED, "pids.current", "", find_lone_number, 1},
    {READ_BYTES, HIERARCHY_UNIFIED, "io.stat", " rbytes=", sum_devices, 1},
    {WRITE_BYTES, HIERARCHY_UNIFIED, "io.stat", " wbytes=", sum_devices, 1},
    {READS, HIERARCHY_UNIFIED, "io.stat", " rios=", sum_devices, 1},
    {WRITES, HIERARCHY_UNIFIED, "io.stat", " wios=", sum_devices, 1},
    {CPU_STALL, HIERARCHY_UNIFIED, "cpu.pressure", "some", find_stall_time, NS_PER_US},
    {MEMORY_STALL, HIERARCHY_UNIFIED, "memory.pressure", "some", find_stall_time, NS_PER_US},
    {IO_STALL, HIERARCHY_UNIFIED, "io.pressure", "some", find_stall_time, NS_PER_US},
};

static const char *read_place(struct counter_sink *sink, const struct cgroup_tree *tree,
                              const struct cgroup *group, const struct place *place)
{
    AUTO_FREE char *path = text_format(".%s/%s", group->path, place->file);
    const char *text = kernel_file_at(counter_sink_files(sink), tree->fds[place->hierarchy], path);
    // A file is missing where its controller is off, and fails when its group is being removed.
    if (!text && errno != ENOENT && errno != ENODEV && errno != EOPNOTSUPP)
        counter_sink_warn(sink, "cannot read %s of some control groups: %s", place->file,
                          strerror(errno));
    return text;
}

static void read_group(struct counter_sink *sink, const struct cgroup_tree *tree,
                       const struct cgroup *group, struct counter_raw *raws)
{
    for (size_t i = 0; i < COUNTERS; i++)
        raws[i] = ABSENT;
    unsigned missing = counter_sink_instance_needs(sink);
    const struct place *loaded = NULL;
    const char *text = NULL;
    for (const struct place *place = places; place < places + ARRAY_COUNT(places); place++) {
        if (!(missing & OWN(place->counter)) || !group->inodes[place->hierarchy])
            continue;
        if (!loaded || loaded->hierarchy != place->hierarchy ||
            !text_equal(loaded->file, place->file))
            text = read_place(sink, tree, group, place);
        loaded = place;
        uint64_t number;
        if (!text || !place->find(text, place->key, &number))
            continue;
        uint64_t multiplier = place->multiplier ?: counter_sink_files(sink)->tick_ns;
        raws[place->counter] = counter_known(number * multiplier, 0);
        missing &= ~OWN(place->counter);
    }
}

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    CLEANUP(cgroup_tree_deinit) struct cgroup_tree tree;
    TRY(cgroup_tree_init(&tree, sink));
    vector_for_each (group, &tree.groups) {
        // A service that restarts has a new group at the old path.
        struct counter_instance instance = {.name = group->path};
        for (size_t i = 0; i < HIERARCHY_COUNT; i++)
            instance.identity = hash_integer(instance.identity) ^ group->inodes[i];
        struct counter_raw *raws = counter_sink_add(sink, &instance);
        if (raws)
            read_group(sink, &tree, group, raws);
    }
    return NULL;
}

const struct counter_object cgroup_object = {
    .name = "Cgroup",
    .description = "Each control group, by path. Its figures include the groups below it.",
    .counters = counters,
    .counter_count = COUNTERS,
    .has_instances = true,
    .collect = collect,
};
