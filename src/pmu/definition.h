// An event that a user has defined by its bits, for one model of CPU.
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"
#include "pmu/cpu_identity.h"

struct pmu_definition {
    const char *name;
    const char *origin; // FILE:LINE, for messages.
    struct cpu_identity cpu;
    uint32_t event, unit_mask, counter_mask;
    bool invert, any_thread, edge;
    uint64_t interval; // Its default, or 0.
    bool persist;
};

struct pmu_definitions VECTOR_OF(struct pmu_definition);

// Stores the definitions with `persist`, for every later command of this user.
MUST_CHECK struct error *pmu_definitions_persist(const struct pmu_definitions *definitions);
// Appends the stored definitions, with their text in `arena`.
MUST_CHECK struct error *pmu_definitions_load(struct arena *arena, struct pmu_definitions *ret);
// Removes the stored definitions of that name, for every CPU.
MUST_CHECK struct error *pmu_definitions_forget(const char *name);

// Returns the definition as a raw code for its vendor's PMU.
uint64_t pmu_definition_config(const struct pmu_definition *definition);
// Returns the part of the definition that its vendor's PMU has no room for, or NULL.
const char *pmu_definition_excess(const struct pmu_definition *definition);
