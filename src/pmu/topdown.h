// The first level of top-down analysis. In each cycle a core has some slots in which to issue
// operations, and each slot is attributed to one cause.
#pragma once

#include "pmu/devices.h"

#define MAX_TOPDOWN_EVENTS 6

enum topdown_category {
    TOPDOWN_RETIRING,
    TOPDOWN_BAD_SPECULATION,
    TOPDOWN_FRONTEND_BOUND,
    TOPDOWN_BACKEND_BOUND,
    TOPDOWN_SMT_CONTENTION, // Only AMD sets these slots apart.
    TOPDOWN_CATEGORIES
};

struct topdown_model;

// How one kind of core is measured. The events must be counted as one group.
struct topdown_method {
    const char *pmu;
    const char *events[MAX_TOPDOWN_EVENTS]; // Names for the catalog.
    size_t event_count;
    bool has_smt_contention;
    const struct topdown_model *model;
};

struct topdown_methods VECTOR_OF(struct topdown_method);

struct topdown_shares {
    double slots;
    double fractions[TOPDOWN_CATEGORIES]; // From 0 to 1.
};

// Appends a method for each kind of core that has one, and fails if none does. The methods' text
// lives as long as `devices`.
MUST_CHECK struct error *topdown_find_methods(struct pmu_devices *devices,
                                              struct topdown_methods *ret);
// `counts` are those of the method's events. False if the core had no slots.
bool topdown_compute(const struct topdown_method *method, const double *counts,
                     struct topdown_shares *ret);
