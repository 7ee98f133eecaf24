// The vendors' lists of events, in JSON: Intel's perfmon, Arm's, and those in perf's source tree.
#pragma once

#include <jansson.h>

#include "pmu/names.h"

// Appends the events of a file, or of those in a folder that are for this CPU. Of a folder with
// none for this CPU it appends all, so that asking for one can say which CPU it is for.
MUST_CHECK struct error *event_files_load(struct pmu_devices *devices, const char *path,
                                          const char *encoding, struct coded_events *ret);

// Which cores a file is for.
struct file_scope {
    unsigned kinds;
    const char *cpus;     // In words; NULL if nothing says.
    const char *map_path; // The map that was consulted, or NULL.
    bool is_of_core;      // The file has core events, not uncore events or metrics.
};

// A mapfile.csv says which CPUs the x86 files beside and below it are for.
struct cpu_map {
    const char *path;
    VECTOR(struct cpu_map_row) rows;
};

struct cpu_map_row {
    const char *cpus, *file, *type, *role;
    bool matches;
};

void cpu_map_deinit(struct cpu_map *map);
// Uses the nearest map above `path`, which `map` keeps for the next call. `map` starts zeroed.
MUST_CHECK struct error *cpu_map_find(struct cpu_map *map, struct pmu_devices *devices,
                                      const char *path, struct file_scope *ret);

// These append the events of a list, with the kinds of core that each is limited to.
MUST_CHECK struct error *read_x86_events(struct pmu_devices *devices, const json_t *list,
                                         struct coded_events *ret);
MUST_CHECK struct error *read_arm_events(struct pmu_devices *devices, const json_t *list,
                                         struct coded_events *ret);
struct file_scope read_arm_scope(struct pmu_devices *devices, const json_t *document);
