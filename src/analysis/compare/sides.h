// What every comparison of old runs with new ones shares, whether of totals, samples or probes.
#pragma once

#include "analysis/compare/statistics.h"
#include "table/table.h"

struct comparison;

struct versus_request {
    size_t first_new;
    double drift_percent;
    bool has_drift; // If false, the drift depends on how the runs were recorded.
};

// What --fail-above tests: the measure whose slowdown has the highest lower bound. Zeroed for none.
struct slowdown {
    const char *what;
    double low_percent;
};

void slowdown_note(struct slowdown *worst, const char *what, struct change change);

// Whether the Nth runs of both sides began before the next run of either.
bool was_recorded_by_turns(const struct comparison *comparison, struct versus_request request);
// Returns an interval maker that allows for drift, unless the runs were recorded by turns.
struct interval_maker versus_interval_maker(const struct comparison *comparison,
                                            struct versus_request request, double alpha);

// Which sides have a run that ended with work left.
struct cut_sides {
    bool base, new;
};

struct cut_sides find_cut_sides(const struct comparison *comparison, struct versus_request request);
// Widens the interval so that a side that was stopped early, or earlier than the other, cannot be
// called faster.
void allow_for_cut_runs(const struct comparison *comparison, struct versus_request request,
                        struct change *change);

// How the commands of one side waited for a CPU, as means over its runs.
struct cpu_waits {
    double ready_ns;
    double stretch; // The factor by which those waits lengthened the work.
};

struct load {
    struct cpu_waits base, new;
};

// Returns each side's waits for a CPU. Runs recorded by turns met the same load, so they get none.
struct load find_load(const struct comparison *comparison, struct versus_request request);

// Percentages: the change, and the ends of its interval.
struct change_cells {
    struct cell change, low, high;
};

struct change_cells change_cells(struct change change, bool has_means, bool has_interval);
// As the columns `change_percent`, `low`, `high` and `verdict`.
void put_change(struct table *table, struct change change, bool known);

// Says how many runs and rows there are, and warns of a side with one run.
void describe_sides(const struct comparison *comparison, struct versus_request request,
                    size_t tested, const char *row_word, const char *known_error,
                    struct answer *answer);
