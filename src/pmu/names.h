// The families of names that the catalog searches. Each `_find` function takes an event that is
// zeroed except for its name, and fills it in, with an `origin`, if it knows the name. Each `_list`
// function appends.
#pragma once

#include "pmu/definition.h"
#include "pmu/devices.h"

#define WINDOWS_DEFAULT_INTERVAL 65536
#define WINDOWS_MIN_INTERVAL 4096
#define MAX_HARDWARE_INTERVAL INT32_MAX

// Default intervals, by how often an event can happen. Each keeps a core at 6 GHz within 10,000
// samples a second: when interrupts take too long, the kernel lowers the limit on sampling for the
// whole machine, and leaves it lowered. They are prime, so that they do not beat with a loop.
#define SLOT_INTERVAL 5000011  // 8 times a cycle: instructions, and any event of an unknown rate.
#define CYCLE_INTERVAL 2000003 // 3 times a cycle: cycles, stalls and branches.
#define REFILL_INTERVAL 400009 // Every other cycle: what passes between the caches of a core.
#define FLUSH_INTERVAL 65521   // Every 10 cycles: mispredictions, and reads from memory.

static inline void pmu_event_start_hardware(struct pmu_event *event, const char *origin)
{
    event->origin = origin;
    event->unit = "events";
    event->default_interval = SLOT_INTERVAL;
    event->min_interval = 1;
    event->max_interval = MAX_HARDWARE_INTERVAL;
}

// Windows' and perf's generic names, which the kernel translates for each CPU.
void generic_names_find(struct pmu_devices *devices, const char *name, struct pmu_event *event);
// The default interval for what sysfs calls `sysfs_name` on a core.
uint64_t generic_names_interval(const struct pmu_devices *devices, const char *sysfs_name);
void generic_names_list(struct text_vector *ret);
void generic_names_list_rare(struct arena *arena, struct text_vector *ret);

// PMU/TERM,.../, PMU/EVENT, or an EVENT alone. Fails on a PMU or a term that does not exist.
MUST_CHECK struct error *sysfs_names_find(struct pmu_devices *devices, const char *name,
                                          struct pmu_event *event);
void sysfs_names_list(struct pmu_devices *devices, struct text_vector *ret);
// False if the device has no such event.
bool sysfs_encode_event(struct pmu_devices *devices, const struct pmu_device *device,
                        const char *event, struct pmu_encoding *ret);

// libpfm4's names for this CPU. Without the library there are none.
MUST_CHECK struct error *libpfm_names_find(struct pmu_devices *devices, const char *name,
                                           struct pmu_event *event);
void libpfm_names_list(struct arena *arena, struct text_vector *ret);
bool libpfm_is_installed(void);

// An event by its raw code, which means something only on the kinds of core in `kinds`.
struct coded_event {
    const char *name, *description;
    const char *origin;
    const char *mismatch; // Why it is not for this CPU, with the next step, if `kinds` is 0.
    unsigned kinds;
    uint64_t config, config1;
    uint64_t general_counters, fixed_counters;
    bool taken_alone;
    uint64_t default_interval, min_interval; // 0 for the usual intervals.
};

struct coded_events VECTOR_OF(struct coded_event);

#define ALL_CORE_KINDS ((1U << MAX_CORE_KINDS) - 1)

// Adds an encoding to `event` for each of `coded`'s kinds of core that has none yet.
void coded_event_apply(struct pmu_devices *devices, const struct coded_event *coded,
                       struct pmu_event *event);
// Applies every coded event of that name. For each kind of core, the last one wins.
void coded_events_find(struct pmu_devices *devices, const struct coded_events *events,
                       const char *name, struct pmu_event *event);
struct coded_event coded_event_define(struct pmu_devices *devices,
                                      const struct pmu_definition *definition, const char *origin);
