// A /sys and a /proc in a temporary folder, laid out as on machines with a PMU.
#pragma once

#include "base/arena.h"
#include "pmu/catalog.h"
#include "support/harness.h"

#define DEVICES "sys/bus/event_source/devices/"

struct fake_machine {
    char *root; // Also the user's folder of settings.
    struct pmu_additions additions;
    struct pmu_catalog *catalog;
    struct arena arena;
};

#define FAKE_MACHINE(name) CLEANUP(fake_machine_deinit) struct fake_machine name

struct fake_machine fake_x86(const char *vendor, int family, int model, int stepping);
// Performance cores 0-3, of type 4, and efficient cores 4-7, of type 10.
struct fake_machine fake_alder_lake(void);
// Cortex-A55 on 0-1, of type 8, and Neoverse N1 on 2-3, of type 9.
struct fake_machine fake_big_little(void);
void fake_machine_deinit(struct fake_machine *machine);

static inline struct fake_machine fake_skylake(void)
{
    return fake_x86("GenuineIntel", 6, 158, 10);
}

// Returns its whole path.
const char *fake_file(struct fake_machine *machine, const char *path, const char *contents);

// Each of these reads the machine afresh, which ends the life of what was found before.
MUST_CHECK struct error *try_finding(struct fake_machine *machine, const char *name);
const struct pmu_event *find(struct fake_machine *machine, const char *name);
// Of an event that has exactly one.
const struct pmu_encoding *find_encoding(struct fake_machine *machine, const char *name);
// It is known, has nothing that could be programmed, and its reason holds `words`.
void assert_absent(struct fake_machine *machine, const char *name, const char *words);
