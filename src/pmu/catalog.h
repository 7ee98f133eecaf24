// Finds profile sources by any of their names.
#pragma once

#include "pmu/definition.h"
#include "pmu/event.h"
#include "pmu/topdown.h"

// What a request adds to the events that this machine knows. May be zeroed.
struct pmu_additions {
    struct pmu_definitions definitions;
    struct text_vector event_files; // Vendors' JSON, or folders of it.
    const char *encoding;           // The files' encoding, or NULL.
};

struct pmu_catalog;

// `additions` must outlive the catalog. Nothing slow is loaded until a name needs it.
MUST_CHECK struct error *pmu_catalog_create(const struct pmu_additions *additions,
                                            struct pmu_catalog **ret);
// Like pmu_catalog_create, for the machine whose /sys and /proc are under the folder `root`.
MUST_CHECK struct error *pmu_catalog_create_at(const char *root,
                                               const struct pmu_additions *additions,
                                               struct pmu_catalog **ret);
void pmu_catalog_destroy(struct pmu_catalog *catalog);
DEFINE_DESTROYP(pmu_catalog)

// Fails, as a usage error, only if `name` is unknown. The event that it finds may not work here.
// The event lives as long as the catalog.
MUST_CHECK struct error *pmu_catalog_find(struct pmu_catalog *catalog, const char *name,
                                          const struct pmu_event **ret);
// Like pmu_catalog_find, for an event that is only to be counted, on which the modifier p has no
// effect.
MUST_CHECK struct error *pmu_catalog_find_counted(struct pmu_catalog *catalog, const char *name,
                                                  const struct pmu_event **ret);
// The event that a stored definition makes, whatever else has its name.
const struct pmu_event *pmu_catalog_define(struct pmu_catalog *catalog,
                                           const struct pmu_definition *definition);

enum pmu_name_set {
    PMU_NAMES_COMMON = 1 << 0, // Windows', perf's and sysfs's, and the additions.
    PMU_NAMES_STORED = 1 << 1,
    PMU_NAMES_RARE = 1 << 2, // perf's aliases and cache events, and libpfm4's.
    PMU_NAMES_ALL = PMU_NAMES_COMMON | PMU_NAMES_STORED | PMU_NAMES_RARE,
};

// Appends the names in those `sets`, each once. They live as long as the catalog.
MUST_CHECK struct error *pmu_catalog_names(struct pmu_catalog *catalog, unsigned sets,
                                           struct text_vector *ret);
// Like `topdown_find_methods`, for the catalog's machine.
MUST_CHECK struct error *pmu_catalog_find_topdown(struct pmu_catalog *catalog,
                                                  struct topdown_methods *ret);
// Explains in a sentence what the event's `p` modifiers do on this CPU. NULL if it has none, or
// there is no PMU.
const char *pmu_catalog_explain_precision(const struct pmu_catalog *catalog,
                                          const struct pmu_event *event);
// The CPU and its PMUs, in words.
const char *pmu_catalog_summary(struct pmu_catalog *catalog);
