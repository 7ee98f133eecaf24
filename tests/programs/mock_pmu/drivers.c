#include "drivers.h"

#include <errno.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define BITS(first, last) ((2U << (last)) - (1U << (first)))
// Sets of counters have the general ones first.
#define FIXED(index) (1U << (16 + (index)))
#define METRIC(index) (1U << (24 + (index)))

#define SLOTS 0x400
#define FIRST_METRIC 0x8000
#define LAST_METRIC 0x8700

enum {
    L1D,
    L1I,
    LL,
    DTLB,
    ITLB,
    BPU,
    NODE
};
enum {
    LOADS,
    LOAD_MISSES,
    STORES,
    STORE_MISSES,
    PREFETCHES,
    PREFETCH_MISSES,
    CACHE_EVENTS
};

// The raw code of each generic event, or 0 if the core has none.
struct event_map {
    uint64_t hardware[PERF_COUNT_HW_MAX];
    uint64_t cache[PERF_COUNT_HW_CACHE_MAX][CACHE_EVENTS];
};

static const struct event_map golden_cove = {
    {0x3c, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5, 0x13c, 0, 0, 0x300},
    {[L1D] = {0x81d0, 0xe124, 0x82d0},
     [L1I] = {0, 0xe424},
     [LL] = {0x12a, 0x12a, 0x12a, 0x12a},
     [DTLB] = {0x81d0, 0xe12, 0x82d0, 0xe13},
     [ITLB] = {0, 0xe11},
     [BPU] = {0x4c4, 0x4c5},
     [NODE] = {0x12a, 0x12a}},
};

static const struct event_map gracemont = {
    {0x3c, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5, 0x13c, 0, 0, 0x300},
    {[L1D] = {0x81d0, 0, 0x82d0},
     [L1I] = {0x380, 0x280},
     [LL] = {0x1b7, 0x1b7, 0x1b7, 0x1b7},
     [DTLB] = {0x81d0, 0xe08, 0x82d0, 0xe49},
     [ITLB] = {0, 0x481},
     [BPU] = {0xc4, 0xc5}},
};

static const struct event_map zen4 = {
    {0x76, 0xc0, 0xff60, 0x964, 0xc2, 0xc3, 0, 0xa9, 0, 0x100000120},
    {[L1D] = {0x40, 0xc860, 0, 0, 0xff5a},
     [L1I] = {0x80, 0x81},
     [DTLB] = {0xff45, 0xf045},
     [ITLB] = {0x84, 0xff85},
     [BPU] = {0xc2, 0xc3}},
};

static const struct event_map pmuv3 = {
    {0x11, 0x08, 0x04, 0x03, 0x21, 0x10, 0x1d, 0x23, 0x24},
    {[L1D] = {0x04, 0x03},
     [L1I] = {0x14, 0x01},
     [LL] = {0x36, 0x37},
     [DTLB] = {0x25, 0x05},
     [ITLB] = {0x26, 0x02},
     [BPU] = {0x12, 0x10}},
};

static const struct event_map apple = {{0x02, 0x8c}, {{0}}};

static bool is_generic(const struct perf_event_attr *attributes)
{
    return attributes->type == PERF_TYPE_HARDWARE || attributes->type == PERF_TYPE_HW_CACHE;
}

static bool is_driven_by(const struct pmu *pmu, const char *driver)
{
    return strcmp(pmu->driver, driver) == 0;
}

static int translate(const struct event_map *map, struct event *event)
{
    uint64_t config = event->attributes.config;
    if (!is_generic(&event->attributes)) {
        event->code = config;
        return 0;
    }
    uint32_t generic = (uint32_t)config, cache = generic & 0xff;
    uint32_t column = (generic >> 8 & 0xff) * 2 + (generic >> 16);
    if (event->attributes.type == PERF_TYPE_HARDWARE && generic < COUNT(map->hardware))
        event->code = map->hardware[generic];
    else if (event->attributes.type == PERF_TYPE_HW_CACHE && cache < COUNT(map->cache) &&
             column < CACHE_EVENTS)
        event->code = map->cache[cache][column];
    else
        return EINVAL;
    return event->code ? 0 : ENOENT;
}

static bool is_metric(const struct event *event)
{
    uint64_t code = event->code & 0xffff;
    return is_driven_by(event->pmu, "golden_cove") && !(code & 0xff) && code >= FIRST_METRIC &&
           code <= LAST_METRIC;
}

// intel_glc_event_constraints and intel_grt_event_constraints.
static uint32_t intel_counters(const struct event *event, uint32_t general)
{
    uint64_t code = event->code, select = code & 0xff;
    bool is_big = is_driven_by(event->pmu, "golden_cove");
    if (is_metric(event))
        return METRIC(code >> 8 & 7);
    if (code == 0x300 || (code == SLOTS && is_big))
        return FIXED((code >> 8) - 1);
    if (code == 0xc0 || code == 0x3c)
        return general | FIXED(code == 0x3c);
    bool is_low = (select < 0x90 && select != 0x2e && select != 0x3c) || select >> 4 == 0xd;
    return is_big && is_low ? BITS(0, 3) : general;
}

static uint32_t allowed_counters(const struct event *event)
{
    uint32_t general = (1U << event->pmu->counters) - 1;
    if (is_driven_by(event->pmu, "pmuv3"))
        return general | (event->code == 0x11 ? FIXED(0) : 0);
    // m1_pmu_event_affinity.
    if (is_driven_by(event->pmu, "apple"))
        return event->code == 0x02   ? 1 | BITS(2, 9)
               : event->code == 0x8c ? 1 << 1 | 1 << 7
                                     : BITS(2, 9);
    if (is_driven_by(event->pmu, "ibs"))
        return 1;
    return is_driven_by(event->pmu, "zen4") ? general : intel_counters(event, general);
}

// Each takes the first free counter that it may, the most constrained first, as on x86.
static bool can_schedule(const uint32_t *allowed, size_t count)
{
    uint32_t taken = 0;
    for (int weight = 0; weight <= 32; weight++) {
        for (size_t i = 0; i < count; i++) {
            if (__builtin_popcount(allowed[i]) != weight)
                continue;
            uint32_t free = allowed[i] & ~taken, fixed = free & ~(FIXED(0) - 1);
            if (!free)
                return false;
            taken |= 1U << __builtin_ctz(fixed ?: free);
        }
    }
    return true;
}

// validate_group, of each driver.
static int check_group(const struct event *event, const struct group *group)
{
    uint32_t allowed[MAX_GROUP_SIZE + 1] = {allowed_counters(event)};
    size_t count = 1;
    for (size_t i = 0; i < group->count; i++) {
        if (!group->members[i]->pmu)
            continue;
        if (group->members[i]->pmu != event->pmu)
            return EINVAL;
        allowed[count++] = allowed_counters(group->members[i]);
    }
    return can_schedule(allowed, count) ? 0 : EINVAL;
}

// x86_pmu_hw_config and intel_pmu_hw_config.
static int admit_intel(struct event *event, const struct group *group)
{
    const struct perf_event_attr *attributes = &event->attributes;
    if (attributes->precise_ip && !attributes->sample_period)
        return EINVAL;
    if (attributes->precise_ip == 3 && !attributes->freq && attributes->sample_period < 128)
        return EINVAL;
    int failure =
        translate(is_driven_by(event->pmu, "gracemont") ? &gracemont : &golden_cove, event);
    if (failure || !is_metric(event))
        return failure;
    const struct event *leader = group->count ? group->members[0] : NULL;
    bool is_led_by_slots = leader && leader->code == SLOTS && !leader->attributes.sample_period;
    bool has_filter = event->code >> 16 || attributes->config1 || attributes->config2;
    return is_led_by_slots && !attributes->sample_period && !has_filter ? 0 : EINVAL;
}

// perf_ibs_init, and PERF_PMU_CAP_NO_EXCLUDE. Linux 6.1 gives IBS no context in a task.
static int admit_ibs(const struct machine *machine, struct event *event)
{
    const struct perf_event_attr *attributes = &event->attributes;
    bool excludes = attributes->exclude_user || attributes->exclude_kernel ||
                    attributes->exclude_hv || attributes->exclude_idle ||
                    attributes->exclude_host || attributes->exclude_guest;
    if (excludes || !attributes->sample_period ||
        (!attributes->freq && attributes->sample_period % 16))
        return EINVAL;
    return machine->linux_version < 602 && event->follows_thread ? EINVAL : 0;
}

// amd_pmu_hw_config and forward_event_to_ibs.
static int admit_amd(const struct machine *machine, struct event *event)
{
    if (event->attributes.precise_ip > 2)
        return EOPNOTSUPP;
    int failure = translate(&zen4, event);
    if (failure || !event->attributes.precise_ip)
        return failure;
    if (event->code != 0x76 && event->code != 0xc1)
        return ENOENT;
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (is_driven_by(&machine->pmus[i], "ibs"))
            event->pmu = &machine->pmus[i];
    return is_driven_by(event->pmu, "ibs") ? admit_ibs(machine, event) : EOPNOTSUPP;
}

// armv8pmu_set_event_filter and m1_pmu_set_event_filter. Neither driver looks at precise_ip.
static int admit_arm(const struct machine *machine, struct event *event)
{
    const struct perf_event_attr *attributes = &event->attributes;
    bool is_apple = is_driven_by(event->pmu, "apple");
    // PERF_PMU_CAP_EXTENDED_HW_TYPE.
    if (machine->linux_version < 606 && is_generic(attributes) && attributes->config >> 32)
        return ENOENT;
    int failure = translate(is_apple ? &apple : &pmuv3, event);
    if (failure)
        return failure;
    return (is_apple ? !attributes->exclude_guest : attributes->exclude_idle) ? EOPNOTSUPP : 0;
}

static bool has_cpu(const struct pmu *pmu, int cpu)
{
    return cpu == ANY_CPU || pmu->first_cpu == ANY_CPU ||
           (cpu >= pmu->first_cpu && cpu <= pmu->last_cpu);
}

// perf_init_event. On x86, the PMU of type PERF_TYPE_RAW gets the events that name none; on arm64,
// the first that has the CPU does.
static const struct pmu *choose_pmu(const struct machine *machine, const struct event *event)
{
    const struct perf_event_attr *attributes = &event->attributes;
    uint32_t type =
        is_generic(attributes) ? attributes->config >> 32 ?: PERF_TYPE_RAW : attributes->type;
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (machine->pmus[i].type == type)
            return &machine->pmus[i];
    for (size_t i = 0; type == PERF_TYPE_RAW && i < machine->pmu_count; i++)
        if (has_cpu(&machine->pmus[i], event->cpu))
            return &machine->pmus[i];
    return NULL;
}

int drivers_admit(const struct machine *machine, struct event *event, const struct group *group)
{
    const struct pmu *pmu = event->pmu = choose_pmu(machine, event);
    if (!pmu)
        return is_generic(&event->attributes) ? ENOENT : 0;
    if (!has_cpu(pmu, event->cpu))
        return ENOENT;
    if (is_driven_by(pmu, "rapl")) {
        event->code = event->attributes.config;
        // rapl_pmu_event_init, and PERF_PMU_CAP_NO_EXCLUDE.
        if (event->follows_thread || event->attributes.sample_period ||
            event->attributes.exclude_kernel || event->attributes.exclude_guest)
            return EINVAL;
        return check_group(event, group);
    }
    int failure = is_driven_by(pmu, "zen4")  ? admit_amd(machine, event)
                  : is_driven_by(pmu, "ibs") ? admit_ibs(machine, event)
                  : is_driven_by(pmu, "pmuv3") || is_driven_by(pmu, "apple")
                      ? admit_arm(machine, event)
                      : admit_intel(event, group);
    return failure ?: check_group(event, group);
}
