#include "pmu/event.h"

#include <inttypes.h>
#include <strings.h>

#include "base/text.h"

#define INTEL_SLOTS_CONFIG 0x400
#define IBS_INTERVAL_STEP 16

uint64_t pmu_event_interval(const struct pmu_event *event, uint64_t requested)
{
    uint64_t interval = requested ?: event->default_interval;
    return event->uses_ibs ? interval - interval % IBS_INTERVAL_STEP : interval;
}

struct error *pmu_event_check_interval(const struct pmu_event *event, uint64_t interval)
{
    if (!event->max_interval)
        return error_usage("%s takes no interval, as it can be counted but not sampled; read it "
                           "with %skerntide stat",
                           event->name, pmu_event_needs_slots(event) ? "" : "--pmc or ");
    if (interval >= event->min_interval && interval <= event->max_interval)
        return NULL;
    return error_usage("an interval of %" PRIu64 " is out of range for %s; give one from %" PRIu64
                       " to %" PRIu64 " %s",
                       interval, event->name, event->min_interval, event->max_interval,
                       event->unit);
}

const struct pmu_encoding *pmu_event_encoding_on(const struct pmu_event *event, unsigned cpu)
{
    vector_for_each (encoding, &event->encodings)
        if (!encoding->cpus.count || id_vector_contains(&encoding->cpus, cpu))
            return encoding;
    return NULL;
}

struct perf_event_attr pmu_attributes(const struct pmu_event *event,
                                      const struct pmu_encoding *encoding)
{
    return (struct perf_event_attr){
        .type = encoding->type,
        .size = sizeof(struct perf_event_attr),
        .config = encoding->config,
        .config1 = encoding->config1,
        .config2 = encoding->config2,
        .exclude_user = event->exclude_user,
        .exclude_kernel = event->exclude_kernel,
        .exclude_hv = event->exclude_user || event->exclude_kernel,
        // Apple's driver refuses an event without this. Elsewhere a guest's work is its VMM's.
        .exclude_guest = text_starts_with(encoding->pmu, "apple_"),
        .precise_ip = event->precision,
    };
}

struct pmu_event pmu_event_for_counting(const struct pmu_event *event)
{
    struct pmu_event counted = *event;
    counted.precision = 0;
    if (event->uses_ibs)
        counted.uses_ibs = counted.cannot_exclude = counted.cpu_wide_only = false;
    return counted;
}

bool pmu_event_needs_slots(const struct pmu_event *event)
{
    vector_for_each (encoding, &event->encodings)
        if (encoding->needs_slots)
            return true;
    return false;
}

bool pmu_encoding_is_slots(const struct pmu_encoding *encoding)
{
    return encoding->type == PERF_TYPE_RAW && encoding->config == INTEL_SLOTS_CONFIG;
}

struct pmu_encoding pmu_slots_for(const struct pmu_encoding *metric)
{
    return (struct pmu_encoding){metric->pmu, metric->type, INTEL_SLOTS_CONFIG,
                                 .cpus = metric->cpus, .takes_counter = true};
}

static bool encodings_equal(const struct pmu_encoding *a, const struct pmu_encoding *b)
{
    return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
           a->config2 == b->config2;
}

bool pmu_events_equal(const struct pmu_event *a, const struct pmu_event *b)
{
    if (a->encodings.count != b->encodings.count || a->exclude_user != b->exclude_user ||
        a->exclude_kernel != b->exclude_kernel || a->precision != b->precision)
        return false;
    for (size_t i = 0; i < a->encodings.count; i++)
        if (!encodings_equal(&a->encodings.items[i], &b->encodings.items[i]))
            return false;
    return a->encodings.count || strcasecmp(a->name, b->name) == 0;
}

bool pmu_event_is_clock_of_one_mode(const struct pmu_event *event)
{
    return strcmp(event->unit, "ns") == 0 && (event->exclude_user || event->exclude_kernel);
}

size_t pmu_name_stem_length(const char *name)
{
    const char *separator = strrchr(name, ':');
    if (!separator && strrchr(name, '/') != strchr(name, '/'))
        separator = strrchr(name, '/');
    if (!separator || !separator[1] || separator[1 + strspn(separator + 1, "ukp")])
        return strlen(name);
    return (size_t)(separator - name);
}
