#include "pmu/driver_rules.h"

#include "base/numbers.h"

// Event 0, with a unit mask from 0x80 to 0x87.
#define METRIC_MASK 0xf8ff
#define METRIC_CONFIG 0x8000

#define IBS_MIN_INTERVAL 144

static void mark_topdown_metrics(struct pmu_devices *devices, struct pmu_event *event)
{
    vector_for_each (encoding, &event->encodings) {
        if (!encoding->takes_counter || encoding->type != PERF_TYPE_RAW ||
            (encoding->config & METRIC_MASK) != METRIC_CONFIG)
            continue;
        const struct pmu_device *device = pmu_devices_find(devices, encoding->pmu);
        encoding->needs_slots = pmu_device_read(devices, device, "events", "slots");
    }
    if (pmu_event_needs_slots(event))
        event->default_interval = event->min_interval = event->max_interval = 0;
}

static void mark_ibs(struct pmu_devices *devices, struct pmu_event *event)
{
    if (!event->precision || !event->encodings.items[0].takes_counter ||
        !pmu_devices_find(devices, "ibs_op"))
        return;
    event->uses_ibs = event->cannot_exclude = true;
    event->min_interval = maximum(event->min_interval, IBS_MIN_INTERVAL);
    event->default_interval = maximum(pmu_event_interval(event, 0), event->min_interval);
    // As in Linux 6.1.
    event->cpu_wide_only = !*devices->root && pmu_event_samples_only_cpus(event);
}

// The kernel translates a generic event for each kind of core, and may have no code for one. If it
// has no code for any kind, all encodings stay, and the check of the event gives the reason.
static void drop_refusing_cores(struct pmu_event *event)
{
    size_t kept = 0;
    vector_for_each (encoding, &event->encodings)
        if (!pmu_event_is_unknown_to(event, encoding))
            event->encodings.items[kept++] = *encoding;
    event->refused_by_some_cores = kept && kept < event->encodings.count;
    event->encodings.count = kept ?: event->encodings.count;
}

void driver_rules_apply(struct pmu_devices *devices, struct pmu_event *event)
{
    if (!event->encodings.count)
        return;
    mark_topdown_metrics(devices, event);
    mark_ibs(devices, event);
    // The running kernel cannot speak for another machine's sysfs.
    if (event->encodings.count > 1 && !*devices->root)
        drop_refusing_cores(event);
}
