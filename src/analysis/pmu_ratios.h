// Which ratios follow from which profile sources, such as instructions a cycle.
#pragma once

#include "table/table.h"

struct pmu_ratio {
    const char *name;              // For a column: ipc, or ipc:u if it is of user mode alone.
    const char *description;       // For people, after the figure: "instructions a cycle".
    size_t numerator, denominator; // Indexes of the sources.
    double scale;
    bool is_percent;
};

struct pmu_ratios VECTOR_OF(struct pmu_ratio);

// Sources are known by perf's, Windows' and the vendors' names, in any letter case. Two make a
// ratio only if they are of the same modes and the same kind of core. Text is kept in `arena`.
void pmu_find_ratios(const char *const *names, size_t count, struct arena *arena,
                     struct pmu_ratios *ret);

// Returns false if the denominator is 0.
static inline bool pmu_ratio_value(const struct pmu_ratio *ratio, double numerator,
                                   double denominator, double *ret)
{
    *ret = denominator > 0 ? ratio->scale * numerator / denominator : 0;
    return denominator > 0;
}
