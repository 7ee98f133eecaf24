// Several traces' profiles, matched row by row.
//
// Each trace is reduced to its totals as it is added, so only one needs to be in memory at a time.
// Rows match by name, never by address, so the traces can be of different machines and builds.
#pragma once

#include "analysis/compare/run_account.h"
#include "analysis/compare/sides.h"
#include "analysis/keys.h"

// What can make two traces unfit to compare.
enum run_property {
    CIRCUMSTANCE_CPU_MODEL,
    CIRCUMSTANCE_CPU_COUNT,
    CIRCUMSTANCE_ARCHITECTURE,
    CIRCUMSTANCE_KERNEL,
    CIRCUMSTANCE_SOURCE,
    CIRCUMSTANCE_RATE,
    CIRCUMSTANCE_MODES,
    CIRCUMSTANCE_SCOPE,
    CIRCUMSTANCE_COUNT,
};

struct compared_entry {
    uint32_t key;
    // For unnamed code: the key to use instead if its module is not the same build in every trace.
    uint32_t fallback_key;
    const char *module;
    struct weight weight;
};

struct compared_input {
    const char *path, *unit, *target;
    bool is_time;
    bool is_blocked_time; // Blocked time is measured, not sampled.
    bool was_time_limited;
    struct run_account run;
    struct sample_gap gap;
    struct weight total; // Of its samples.
    uint64_t unsampled;  // The row [not sampled], which `total` excludes.
    const char *run_properties[CIRCUMSTANCE_COUNT]; // NULL where not known.
    VECTOR(struct compared_entry) entries;
};

struct compared_row {
    uint32_t key;
    uint64_t samples; // In all the inputs.
    double *values;   // By input.
};

// To initialise a comparison, zero it and set `grouping`.
struct comparison {
    const struct grouping *grouping; // NULL if it only holds the inputs of a probe_comparison.
    const char *source;              // The first input's.
    bool has_further_sources;        // See further_sources.h.
    bool is_further_source; // If so, the main source's comparison has the whole-run totals.
    bool is_narrowed;       // Filters select part of each run, so whole-run totals do not apply.
    bool ignores_failure;   // A failed run counts as one that did all of its work.
    VECTOR(struct compared_input) inputs;
    VECTOR(struct compared_row) rows; // Filled by `comparison_finish`.

    struct string_pool names;
    struct string_pool keys;         // The names of a row, joined.
    VECTOR(const char **) key_names; // By key, from 1: one name for each of the grouping's keys.
    struct id_map builds, mixed_builds;
    uint32_t uncovered_target; // Id in `names` of the last target that got a coverage warning.
    struct arena arena;
};

void comparison_deinit(struct comparison *comparison);

// Takes the source that the first input gave, or else the selection's main one, and no idle time.
// Warns `answer` of what the trace lacks.
MUST_CHECK struct error *comparison_add(struct comparison *comparison, const char *path,
                                        const struct selection *selection, struct answer *answer);
// Like `comparison_add` for a given source, without checks or warnings.
void comparison_add_source(struct comparison *comparison, const char *path,
                           const struct selection *selection, uint32_t source);
// Adds an input with no rows, for what is compared otherwise than by samples.
struct compared_input *comparison_add_input(struct comparison *comparison, const char *path,
                                            const struct model *model);
void comparison_warn_of_differences(const struct comparison *comparison, struct answer *answer);
// Makes the rows, and warns `answer` of how the inputs differ.
void comparison_finish(struct comparison *comparison, struct answer *answer);

// Whether every input counts the same thing.
bool comparison_has_one_unit(const struct comparison *comparison);
// `row` is NULL for a blank row.
void comparison_put_keys(const struct comparison *comparison, const struct compared_row *row,
                         struct table *table);
// Returns the label of an input's columns: its path, plus its number if the path is repeated.
const char *comparison_input_label(const struct comparison *comparison, size_t index,
                                   struct table *table);
// Adds the table `inputs`. Those from `first_new` on are the new side; 0 is for no sides.
struct table *add_input_table(const struct comparison *comparison, size_t first_new,
                              struct answer *answer);

// Adds the table `comparison`, with each input's time and share.
void add_side_by_side(const struct comparison *comparison, struct answer *answer);

// Adds the tables `totals`, `total` and `comparison`, with changes and verdicts, and notes the
// totals in `*worst`.
MUST_CHECK struct error *add_versus(const struct comparison *comparison,
                                    struct versus_request request, struct answer *answer,
                                    struct slowdown *worst);
