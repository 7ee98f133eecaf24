// The PMUs that sysfs lists, and the kinds of core that they belong to.
#pragma once

#include "pmu/cpu_identity.h"
#include "pmu/event.h"

struct pmu_device {
    const char *name, *path;
    uint32_t type;
    struct id_vector cpus; // Empty for all.
    const char *cpu_list;  // `cpus` as sysfs spells it; or NULL.
    bool is_core;
    bool cpu_wide_only;

    // A bit for each of Arm's common events that the core has; 0 until that is needed.
    uint64_t common_events;
};

struct core_kind {
    struct cpu_identity identity;
    unsigned implementer;      // On arm64, the maker that the part number belongs to.
    struct pmu_device *device; // NULL on a machine without a PMU.
};

// Sets of kinds are masks, with bit N for kind N.
#define MAX_CORE_KINDS 16

struct pmu_devices {
    const char *root;
    VECTOR(struct pmu_device) all;
    VECTOR(struct core_kind) kinds; // At least one; several on a hybrid CPU.
    struct arena arena;             // For all text that the catalog hands out, too.
};

// `root` is the folder that holds /sys and /proc, and is empty for this machine's.
void pmu_devices_init(struct pmu_devices *devices, const char *root);
void pmu_devices_deinit(struct pmu_devices *devices);

static inline bool pmu_devices_have_core(const struct pmu_devices *devices)
{
    return devices->kinds.items[0].device;
}

// Finds a PMU by its name in any letter case, or returns NULL.
struct pmu_device *pmu_devices_find(struct pmu_devices *devices, const char *name);
// Why no hardware event works, on a machine without a PMU.
const char *pmu_devices_explain_lack(const struct pmu_devices *devices);
// The kinds of core, in words.
const char *pmu_devices_describe_cpu(struct pmu_devices *devices);
bool pmu_devices_share_cores(const struct pmu_devices *devices);

// Appends the names in the device's folder `events` or `format`.
void pmu_device_list(struct pmu_devices *devices, const struct pmu_device *device,
                     const char *folder, struct text_vector *ret);
// The first line of a file in such a folder, or NULL.
const char *pmu_device_read(struct pmu_devices *devices, const struct pmu_device *device,
                            const char *folder, const char *name);
// Whether `config` is one of Arm's common events, and this core says that it does not have it. Such
// an event would open, and read 0.
bool pmu_device_lacks(struct pmu_devices *devices, const struct core_kind *kind, uint64_t config);

// Returns an encoding with a config of 0, which borrows the device's list of CPUs.
struct pmu_encoding pmu_device_encoding(const struct pmu_device *device);
