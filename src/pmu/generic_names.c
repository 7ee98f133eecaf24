#include <strings.h>

#include "base/numbers.h"
#include "base/text.h"
#include "pmu/names.h"

#define CLOCK_INTERVAL_NS (NS_PER_SECOND / 997)
#define MIN_CLOCK_INTERVAL_NS (10 * NS_PER_US) // The kernel's floor.
// Linux 5.13 and later take the PMU of a generic event in the upper half of its config.
#define PMU_TYPE_SHIFT 32
#define CGROUP_SWITCHES 11

static const struct hardware_name {
    const char *name, *alias;
    uint64_t config;
    uint64_t interval; // 0 where that depends on which cache the vendor means.
    const char *arm_event;
    const char *description;
} hardware_names[] = {
    {"cycles", "cpu-cycles", PERF_COUNT_HW_CPU_CYCLES, CYCLE_INTERVAL, "cpu_cycles",
     "Cycles of the core while it is not halted"},
    {"instructions", NULL, PERF_COUNT_HW_INSTRUCTIONS, SLOT_INTERVAL, "inst_retired",
     "Instructions retired"},
    {"branches", "branch-instructions", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, CYCLE_INTERVAL,
     "br_retired", "Branches retired"},
    {"branch-misses", NULL, PERF_COUNT_HW_BRANCH_MISSES, FLUSH_INTERVAL, "br_mis_pred",
     "Branches that were mispredicted"},
    {"cache-references", NULL, PERF_COUNT_HW_CACHE_REFERENCES, 0, "l1d_cache",
     "Cache accesses: of the last level on Intel, L2 on AMD, and L1 on arm64"},
    {"cache-misses", NULL, PERF_COUNT_HW_CACHE_MISSES, 0, "l1d_cache_refill",
     "Cache misses: of the last level on Intel, L2 on AMD, and L1 on arm64"},
    {"ref-cycles", NULL, PERF_COUNT_HW_REF_CPU_CYCLES, CYCLE_INTERVAL, NULL,
     "Cycles at the nominal frequency, while the core is not halted"},
    {"bus-cycles", NULL, PERF_COUNT_HW_BUS_CYCLES, CYCLE_INTERVAL, "bus_cycles",
     "Cycles of the bus clock"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
     CYCLE_INTERVAL, "stall_frontend", "Cycles with no instruction ready to issue"},
    {"stalled-cycles-backend", "idle-cycles-backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
     CYCLE_INTERVAL, "stall_backend", "Cycles in which the core could accept no instruction"},
};

static const struct software_name {
    const char *name, *alias;
    uint64_t config;
    bool is_clock, kernel_only;
    const char *description;
} software_names[] = {
    {"cpu-clock", NULL, PERF_COUNT_SW_CPU_CLOCK, true, false, "Time, by each CPU's timer"},
    {"task-clock", NULL, PERF_COUNT_SW_TASK_CLOCK, true, false, "Time that a thread runs for"},
    {"page-faults", "faults", PERF_COUNT_SW_PAGE_FAULTS, false, false, "Page faults"},
    {"minor-faults", NULL, PERF_COUNT_SW_PAGE_FAULTS_MIN, false, false,
     "Page faults that needed no I/O"},
    {"major-faults", NULL, PERF_COUNT_SW_PAGE_FAULTS_MAJ, false, false,
     "Page faults that needed I/O"},
    {"context-switches", "cs", PERF_COUNT_SW_CONTEXT_SWITCHES, false, true, "Context switches"},
    {"cpu-migrations", "migrations", PERF_COUNT_SW_CPU_MIGRATIONS, false, true,
     "Moves of a thread to another CPU"},
    {"cgroup-switches", NULL, CGROUP_SWITCHES, false, true,
     "Context switches to another control group"},
    {"alignment-faults", NULL, PERF_COUNT_SW_ALIGNMENT_FAULTS, false, false,
     "Unaligned accesses that the kernel completed"},
    {"emulation-faults", NULL, PERF_COUNT_SW_EMULATION_FAULTS, false, false,
     "Instructions that the kernel emulated"},
};

static const struct windows_name {
    unsigned id;
    const char *name, *perf_name;
} windows_names[] = {
    {0, "Timer", "cpu-clock"},
    {2, "TotalIssues", "instructions"},
    {6, "BranchInstructions", "branches"},
    {8, "DcacheMisses", "L1-dcache-load-misses"},
    {9, "IcacheMisses", "L1-icache-load-misses"},
    {10, "CacheMisses", "cache-misses"},
    {11, "BranchMispredictions", "branch-misses"},
    {19, "TotalCycles", "cycles"},
    {21, "DcacheAccesses", "L1-dcache-loads"},
    {25, "UnhaltedCoreCycles", "cycles"},
    {26, "InstructionRetired", "instructions"},
    {27, "UnhaltedReferenceCycles", "ref-cycles"},
    {28, "LLCReference", "cache-references"},
    {29, "LLCMisses", "cache-misses"},
    {30, "BranchInstructionRetired", "branches"},
    {31, "BranchMispredictsRetired", "branch-misses"},
    {33, "InstructionsRetiredFixed", "instructions"},
    {34, "UnhaltedCoreCyclesFixed", "cycles"},
    {35, "UnhaltedReferenceCyclesFixed", "ref-cycles"},
    {36, "TimerFixed", "cpu-clock"},
};

// In the order of the kernel's cache ids.
static const struct cache {
    const char *name;
    uint64_t intervals[2]; // For accesses, and for misses.
} caches[] = {
    {"L1-dcache", {SLOT_INTERVAL, REFILL_INTERVAL}},
    {"L1-icache", {CYCLE_INTERVAL, REFILL_INTERVAL}},
    {"LLC", {REFILL_INTERVAL, FLUSH_INTERVAL}},
    {"dTLB", {SLOT_INTERVAL, REFILL_INTERVAL}},
    {"iTLB", {CYCLE_INTERVAL, REFILL_INTERVAL}},
    {"branch", {CYCLE_INTERVAL, FLUSH_INTERVAL}},
    {"node", {FLUSH_INTERVAL, FLUSH_INTERVAL}},
};
static const char *const cache_operations[][2] = {
    {"loads", "load-misses"},
    {"stores", "store-misses"},
    {"prefetches", "prefetch-misses"},
};

static bool is_named(const char *typed, const char *name, const char *alias)
{
    return strcasecmp(typed, name) == 0 || (alias && strcasecmp(typed, alias) == 0);
}

// Before Linux 6.6, arm64 cannot be told which PMU a generic event is for, so its code is looked up
// in sysfs. Apple's PMU lists it there by perf's name.
static bool encode_for_arm(struct pmu_devices *devices, const struct core_kind *kind,
                           const struct hardware_name *known, struct pmu_encoding *ret)
{
    return known && known->arm_event && cpu_identity_vendor(&kind->identity) == CPU_VENDOR_ARM &&
           (sysfs_encode_event(devices, kind->device, known->arm_event, ret) ||
            sysfs_encode_event(devices, kind->device, known->name, ret));
}

static void encode_for_cores(struct pmu_devices *devices, uint32_t type, uint64_t config,
                             const struct hardware_name *known, struct pmu_event *event)
{
    bool is_hybrid = devices->kinds.count > 1;
    vector_for_each (kind, &devices->kinds) {
        if (!kind->device)
            continue;
        struct pmu_encoding encoding = pmu_device_encoding(kind->device);
        if (!is_hybrid || !encode_for_arm(devices, kind, known, &encoding)) {
            encoding.type = type;
            encoding.config = config;
            if (is_hybrid)
                encoding.config |= (uint64_t)kind->device->type << PMU_TYPE_SHIFT;
        }
        vector_push(&event->encodings, encoding);
    }
}

static uint64_t default_interval(const struct pmu_devices *devices,
                                 const struct hardware_name *known)
{
    if (known->interval)
        return known->interval;
    bool on_arm = cpu_identity_vendor(&devices->kinds.items[0].identity) == CPU_VENDOR_ARM;
    const struct cache *cache = &caches[on_arm ? PERF_COUNT_HW_CACHE_L1D : PERF_COUNT_HW_CACHE_LL];
    return cache->intervals[known->config == PERF_COUNT_HW_CACHE_MISSES];
}

uint64_t generic_names_interval(const struct pmu_devices *devices, const char *sysfs_name)
{
    for (size_t i = 0; i < ARRAY_COUNT(hardware_names); i++) {
        const struct hardware_name *known = &hardware_names[i];
        if (is_named(sysfs_name, known->name, known->alias) ||
            (known->arm_event && is_named(sysfs_name, known->arm_event, NULL)))
            return default_interval(devices, known);
    }
    // How Arm's architecture names misses, table walks and write-backs.
    static const char *const endings[] = {"_refill", "_miss", "_miss_rd",
                                          "_walk",   "_wb",   "_mis_pred_retired"};
    for (size_t i = 0; i < ARRAY_COUNT(endings); i++)
        if (text_ends_with(sysfs_name, endings[i]))
            return REFILL_INTERVAL;
    return SLOT_INTERVAL;
}

static void find_hardware(struct pmu_devices *devices, const char *name, struct pmu_event *event)
{
    for (size_t i = 0; i < ARRAY_COUNT(hardware_names); i++) {
        const struct hardware_name *known = &hardware_names[i];
        if (!is_named(name, known->name, known->alias))
            continue;
        pmu_event_start_hardware(event, "perf");
        event->default_interval = default_interval(devices, known);
        event->description = known->description;
        encode_for_cores(devices, PERF_TYPE_HARDWARE, known->config, known, event);
    }
}

static void find_cache(struct pmu_devices *devices, const char *name, struct pmu_event *event)
{
    for (size_t cache = 0; cache < ARRAY_COUNT(caches); cache++) {
        size_t length = strlen(caches[cache].name);
        if (strncasecmp(name, caches[cache].name, length) != 0 || name[length] != '-')
            continue;
        for (size_t operation = 0; operation < ARRAY_COUNT(cache_operations); operation++) {
            for (size_t missed = 0; missed < 2; missed++) {
                if (!is_named(name + length + 1, cache_operations[operation][missed], NULL))
                    continue;
                pmu_event_start_hardware(event, "perf");
                event->default_interval = caches[cache].intervals[missed];
                encode_for_cores(devices, PERF_TYPE_HW_CACHE, cache | operation << 8 | missed << 16,
                                 NULL, event);
            }
        }
    }
}

static void find_software(const char *name, struct pmu_event *event)
{
    for (size_t i = 0; i < ARRAY_COUNT(software_names); i++) {
        const struct software_name *known = &software_names[i];
        if (!is_named(name, known->name, known->alias))
            continue;
        event->origin = "perf";
        event->description = known->description;
        event->kernel_only = known->kernel_only;
        event->unit = known->is_clock ? "ns" : "events";
        event->default_interval = known->is_clock ? CLOCK_INTERVAL_NS : 1;
        event->min_interval = known->is_clock ? MIN_CLOCK_INTERVAL_NS : 1;
        event->max_interval = known->is_clock ? 10 * NS_PER_SECOND : INT32_MAX;
        vector_push(&event->encodings, {"software", PERF_TYPE_SOFTWARE, known->config});
    }
}

static void find_perf(struct pmu_devices *devices, const char *name, struct pmu_event *event)
{
    find_hardware(devices, name, event);
    find_cache(devices, name, event);
    find_software(name, event);
}

// perf's names for these events mean a nearer cache on CPUs other than Intel's.
static void aim_at_last_level(struct pmu_devices *devices, const struct windows_name *known,
                              struct pmu_event *event)
{
    bool missed = text_equal(known->name, "LLCMisses");
    const char *sysfs_name = missed ? "ll_cache_miss_rd" : "ll_cache_rd";
    event->default_interval = caches[PERF_COUNT_HW_CACHE_LL].intervals[missed];
    if (!pmu_devices_have_core(devices) ||
        cpu_identity_vendor(&devices->kinds.items[0].identity) == CPU_VENDOR_INTEL)
        return;
    event->encodings.count = 0;
    event->description = arena_format(&devices->arena, "The same as %s", sysfs_name);
    event->absence = "the cores of this CPU do not count their last-level cache; CacheMisses "
                     "counts a nearer one";
    vector_for_each (kind, &devices->kinds) {
        struct pmu_encoding encoding;
        if (sysfs_encode_event(devices, kind->device, sysfs_name, &encoding))
            vector_push(&event->encodings, encoding);
    }
}

static void find_windows(struct pmu_devices *devices, const struct windows_name *known,
                         struct pmu_event *event)
{
    find_perf(devices, known->perf_name, event);
    event->origin = "windows";
    event->description = arena_format(&devices->arena, "The same as %s", known->perf_name);
    event->id = known->id;
    event->has_id = true;
    if (text_equal(known->perf_name, "cpu-clock"))
        return;
    if (text_starts_with(known->name, "LLC"))
        aim_at_last_level(devices, known, event);
    event->default_interval = maximum(event->default_interval, WINDOWS_DEFAULT_INTERVAL);
    event->min_interval = WINDOWS_MIN_INTERVAL;
}

void generic_names_find(struct pmu_devices *devices, const char *name, struct pmu_event *event)
{
    char *end;
    unsigned long id = strtoul(name, &end, 10);
    for (size_t i = 0; i < ARRAY_COUNT(windows_names); i++) {
        const struct windows_name *known = &windows_names[i];
        if (is_named(name, known->name, NULL) || (end != name && !*end && id == known->id)) {
            find_windows(devices, known, event);
            return;
        }
    }
    find_perf(devices, name, event);
}

void generic_names_list(struct text_vector *ret)
{
    for (size_t i = 0; i < ARRAY_COUNT(windows_names); i++)
        vector_push(ret, windows_names[i].name);
    for (size_t i = 0; i < ARRAY_COUNT(hardware_names); i++)
        vector_push(ret, hardware_names[i].name);
    for (size_t i = 0; i < ARRAY_COUNT(software_names); i++)
        vector_push(ret, software_names[i].name);
}

void generic_names_list_rare(struct arena *arena, struct text_vector *ret)
{
    for (size_t i = 0; i < ARRAY_COUNT(hardware_names); i++)
        if (hardware_names[i].alias)
            vector_push(ret, hardware_names[i].alias);
    for (size_t i = 0; i < ARRAY_COUNT(software_names); i++)
        if (software_names[i].alias)
            vector_push(ret, software_names[i].alias);
    for (size_t cache = 0; cache < ARRAY_COUNT(caches); cache++)
        for (size_t operation = 0; operation < ARRAY_COUNT(cache_operations); operation++)
            for (size_t missed = 0; missed < 2; missed++)
                vector_push(ret, arena_format(arena, "%s-%s", caches[cache].name,
                                              cache_operations[operation][missed]));
}
