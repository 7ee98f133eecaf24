// Several traces' probes, matched by name.
//
// Probes nest, so unlike samples they are not shares of a whole, and there is no total. Each probe
// is tested on its own time, its count of passes, and its average and median pass.
#pragma once

#include "analysis/compare/comparison.h"

// One probe in one trace. All zero if the trace does not have it.
struct probe_run {
    unsigned modes; // A bit each for KT_FENCED and KT_FAST.
    uint64_t count;
    double total_us, median_us;
    // Standard errors, from the spread of the passes and the error of calibration.
    double average_error_us, median_error_us;
    double median_slack; // The share of the median by which the shortest pass is shorter.
};

struct compared_probe {
    const char *name, *module;     // `module` is NULL for a program's probe.
    VECTOR(struct probe_run) runs; // By input.
};

// To initialise, zero the struct and set `common`.
struct probe_comparison {
    struct comparison *common; // Holds the inputs.
    struct text_vector names;  // Of the probes to compare; empty for all.
    VECTOR(struct compared_probe) probes;
    struct id_map numbers;
    bool has_partial_run; // Some recording ended before its program did.
};

void probe_comparison_deinit(struct probe_comparison *comparison);

// Warns `answer` of what the trace lacks.
MUST_CHECK struct error *probe_comparison_add(struct probe_comparison *comparison, const char *path,
                                              const struct selection *selection,
                                              struct answer *answer);
// Keeps the probes that were asked for and have passes, and warns `answer` of how the inputs
// differ. Fails if no probe is left.
MUST_CHECK struct error *probe_comparison_finish(struct probe_comparison *comparison,
                                                 struct answer *answer);

static inline double probe_run_average_us(const struct probe_run *run)
{
    return run->count ? run->total_us / (double)run->count : 0;
}

void probe_comparison_put_keys(const struct probe_comparison *comparison,
                               const struct compared_probe *probe, struct table *table);

// Adds the table `comparison`, with each input's time, count and average.
void add_probes_side_by_side(const struct probe_comparison *comparison, struct answer *answer);

// Adds the tables `totals`, `comparison`, `passes` and `medians`, with changes and verdicts. The
// last three have at most `row_limit` rows; 0 is all. Notes in `*worst` the totals, and each
// probe's time, or if a run is partial, only its average.
void add_probes_versus(const struct probe_comparison *comparison, struct versus_request request,
                       uint64_t row_limit, struct answer *answer, struct slowdown *worst);
