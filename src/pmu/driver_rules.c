#include "pmu/driver_rules.h"

#include "base/numbers.h"

// Event 0, with a unit mask from 0x80 to 0x87.
#define METRIC_MASK 0xf8ff
#define METRIC_CONFIG 0x8000

#define IBS_MIN_INTERVAL 144

static void mark_topdown_metrics(struct pmu_devices *devices, struct pmu_source *source)
{
    vector_for_each (encoding, &source->encodings) {
        if (!encoding->takes_counter || encoding->type != PERF_TYPE_RAW ||
            (encoding->config & METRIC_MASK) != METRIC_CONFIG)
            continue;
        const struct pmu_device *device = pmu_devices_find(devices, encoding->pmu);
        encoding->needs_slots = pmu_device_read(devices, device, "events", "slots");
    }
    if (pmu_source_needs_slots(source))
        source->default_interval = source->min_interval = source->max_interval = 0;
}

static void mark_ibs(struct pmu_devices *devices, struct pmu_source *source)
{
    if (!source->precision || !source->encodings.items[0].takes_counter ||
        !pmu_devices_find(devices, "ibs_op"))
        return;
    source->uses_ibs = source->cannot_exclude = true;
    source->min_interval = maximum(source->min_interval, IBS_MIN_INTERVAL);
    source->default_interval = maximum(pmu_source_interval(source, 0), source->min_interval);
    // As in Linux 6.1.
    source->cpu_wide_only = !*devices->root && pmu_source_samples_only_cpus(source);
}

// The kernel translates a generic event for each kind of core, and may have no code for one. If it
// has none for any, they all stay, and the check of the source gives the reason.
static void drop_refusing_cores(struct pmu_source *source)
{
    size_t kept = 0;
    vector_for_each (encoding, &source->encodings)
        if (!pmu_source_is_unknown_to(source, encoding))
            source->encodings.items[kept++] = *encoding;
    source->refused_by_some_cores = kept && kept < source->encodings.count;
    source->encodings.count = kept ?: source->encodings.count;
}

void driver_rules_apply(struct pmu_devices *devices, struct pmu_source *source)
{
    if (!source->encodings.count)
        return;
    mark_topdown_metrics(devices, source);
    mark_ibs(devices, source);
    // The running kernel cannot speak for another machine's sysfs.
    if (source->encodings.count > 1 && !*devices->root)
        drop_refusing_cores(source);
}
