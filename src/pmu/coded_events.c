#include <inttypes.h>
#include <strings.h>

#include "base/numbers.h"
#include "pmu/names.h"

static bool has_encoding(const struct pmu_source *source, const struct pmu_device *device)
{
    vector_for_each (encoding, &source->encodings)
        if (encoding->pmu == device->name)
            return true;
    return false;
}

static void describe(const struct coded_event *event, struct pmu_source *source)
{
    pmu_source_start_hardware(source, event->origin);
    source->description = event->description;
    source->raw_code = event->config;
    source->has_raw_code = true;
    source->default_interval =
        minimum(event->default_interval ?: source->default_interval, source->max_interval);
    source->min_interval = minimum(event->min_interval ?: 1, source->default_interval);
    source->absence = event->kinds ? NULL : event->mismatch;
}

void coded_event_apply(struct pmu_devices *devices, const struct coded_event *event,
                       struct pmu_source *source)
{
    if (!source->origin)
        describe(event, source);
    for (size_t i = 0; i < devices->kinds.count; i++) {
        const struct core_kind *kind = &devices->kinds.items[i];
        if (!(event->kinds >> i & 1) || !kind->device || has_encoding(source, kind->device))
            continue;
        if (pmu_device_lacks(devices, kind, event->config)) {
            source->absence = arena_format(&devices->arena,
                                           "%s does not have event %#" PRIx64
                                           ", so it would read 0; see kerntide sources",
                                           kind->device->name, event->config);
            continue;
        }
        struct pmu_encoding encoding = pmu_device_encoding(kind->device);
        encoding.config = event->config;
        encoding.config1 = event->config1;
        encoding.general_counters = event->general_counters;
        encoding.fixed_counters = event->fixed_counters;
        encoding.taken_alone = event->taken_alone;
        vector_push(&source->encodings, encoding);
    }
}

void coded_events_find(struct pmu_devices *devices, const struct coded_events *events,
                       const char *name, struct pmu_source *source)
{
    const struct coded_event *foreign = NULL;
    for (size_t i = events->count; i-- > 0;) {
        const struct coded_event *event = &events->items[i];
        if (strcasecmp(event->name, name) != 0)
            continue;
        if (event->kinds)
            coded_event_apply(devices, event, source);
        else
            foreign = foreign ?: event;
    }
    if (!source->origin && foreign)
        describe(foreign, source);
}

struct coded_event coded_event_define(struct pmu_devices *devices,
                                      const struct pmu_definition *definition, const char *origin)
{
    struct arena *arena = &devices->arena;
    const char *cpu = cpu_identity_text(&definition->cpu, arena);
    const char *place = definition->origin ?: "its definition";
    struct coded_event event = {
        .name = definition->name,
        .origin = origin,
        .description = arena_format(arena, "For %s, from %s", cpu, place),
        .config = pmu_definition_config(definition),
        .default_interval = definition->interval,
        .min_interval = WINDOWS_MIN_INTERVAL,
    };
    for (size_t i = 0; i < devices->kinds.count; i++)
        if (cpu_identity_covers(&definition->cpu, &devices->kinds.items[i].identity))
            event.kinds |= 1U << i;

    const char *excess = pmu_definition_excess(definition);
    if (cpu_identity_vendor(&definition->cpu) == CPU_VENDOR_OTHER) {
        event.mismatch = arena_format(
            arena, "%s is for the architecture '%s', which is not known; write INTEL, AMD or ARM64",
            place, definition->cpu.vendor ?: "");
    } else if (!event.kinds) {
        event.mismatch = arena_format(arena,
                                      "%s defines it as %#" PRIx64 " for %s, and this CPU is %s; "
                                      "define it for this CPU, from its vendor's list of events",
                                      place, event.config, cpu, pmu_devices_describe_cpu(devices));
    } else if (excess) {
        event.kinds = 0;
        event.mismatch = arena_format(
            arena, "%s gives it %s, which this CPU has no place for; correct that", place, excess);
    }
    return event;
}
