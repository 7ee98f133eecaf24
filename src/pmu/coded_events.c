#include <inttypes.h>
#include <strings.h>

#include "base/numbers.h"
#include "pmu/names.h"

static bool has_encoding(const struct pmu_event *event, const struct pmu_device *device)
{
    vector_for_each (encoding, &event->encodings)
        if (encoding->pmu == device->name)
            return true;
    return false;
}

static void describe(const struct coded_event *coded, struct pmu_event *event)
{
    pmu_event_start_hardware(event, coded->origin);
    event->description = coded->description;
    event->raw_code = coded->config;
    event->has_raw_code = true;
    event->default_interval =
        minimum(coded->default_interval ?: event->default_interval, event->max_interval);
    event->min_interval = minimum(coded->min_interval ?: 1, event->default_interval);
    event->absence = coded->kinds ? NULL : coded->mismatch;
}

void coded_event_apply(struct pmu_devices *devices, const struct coded_event *coded,
                       struct pmu_event *event)
{
    if (!event->origin)
        describe(coded, event);
    for (size_t i = 0; i < devices->kinds.count; i++) {
        const struct core_kind *kind = &devices->kinds.items[i];
        if (!(coded->kinds >> i & 1) || !kind->device || has_encoding(event, kind->device))
            continue;
        if (pmu_device_lacks(devices, kind, coded->config)) {
            event->absence = arena_format(&devices->arena,
                                          "%s does not have event %#" PRIx64
                                          ", so it would read 0; see kerntide sources",
                                          kind->device->name, coded->config);
            continue;
        }
        struct pmu_encoding encoding = pmu_device_encoding(kind->device);
        encoding.config = coded->config;
        encoding.config1 = coded->config1;
        encoding.general_counters = coded->general_counters;
        encoding.fixed_counters = coded->fixed_counters;
        encoding.taken_alone = coded->taken_alone;
        vector_push(&event->encodings, encoding);
    }
}

void coded_events_find(struct pmu_devices *devices, const struct coded_events *events,
                       const char *name, struct pmu_event *event)
{
    const struct coded_event *foreign = NULL;
    for (size_t i = events->count; i-- > 0;) {
        const struct coded_event *coded = &events->items[i];
        if (strcasecmp(coded->name, name) != 0)
            continue;
        if (coded->kinds)
            coded_event_apply(devices, coded, event);
        else
            foreign = foreign ?: coded;
    }
    if (!event->origin && foreign)
        describe(foreign, event);
}

struct coded_event coded_event_define(struct pmu_devices *devices,
                                      const struct pmu_definition *definition, const char *origin)
{
    struct arena *arena = &devices->arena;
    const char *cpu = cpu_identity_text(&definition->cpu, arena);
    const char *place = definition->origin ?: "its definition";
    struct coded_event coded = {
        .name = definition->name,
        .origin = origin,
        .description = arena_format(arena, "For %s, from %s", cpu, place),
        .config = pmu_definition_config(definition),
        .default_interval = definition->interval,
        .min_interval = WINDOWS_MIN_INTERVAL,
    };
    for (size_t i = 0; i < devices->kinds.count; i++)
        if (cpu_identity_covers(&definition->cpu, &devices->kinds.items[i].identity))
            coded.kinds |= 1U << i;

    const char *excess = pmu_definition_excess(definition);
    if (cpu_identity_vendor(&definition->cpu) == CPU_VENDOR_OTHER) {
        coded.mismatch = arena_format(
            arena, "%s is for the architecture '%s', which is not known; write INTEL, AMD or ARM64",
            place, definition->cpu.vendor ?: "");
    } else if (!coded.kinds) {
        coded.mismatch = arena_format(arena,
                                      "%s defines it as %#" PRIx64 " for %s, and this CPU is %s; "
                                      "define it for this CPU, from its vendor's list of events",
                                      place, coded.config, cpu, pmu_devices_describe_cpu(devices));
    } else if (excess) {
        coded.kinds = 0;
        coded.mismatch = arena_format(
            arena, "%s gives it %s, which this CPU has no place for; correct that", place, excess);
    }
    return coded;
}
