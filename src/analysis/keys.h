// What samples can be grouped by. A key names one or two of a sample's columns.
#pragma once

#include "select/sample_cells.h"

#define DEFAULT_BUCKET_SIZE 16

struct key_vector VECTOR_OF(const struct key *);

// A zeroed grouping has no keys.
struct grouping {
    struct key_vector keys;
    uint64_t bucket_size;  // 0 for the default.
    bool innermost_inline; // `function` is the inlined one, not the one that it was inlined into.
    bool note_few_samples; // Adds a column that marks rows with too few samples to trust.
};

struct key_context {
    const struct model *model;
    const struct grouping *grouping;
    struct arena *arena; // For names that have to be made.
    struct table *table;
};

// Two samples are in one group when these are equal for every key.
struct key_value {
    uint32_t narrow;
    uint64_t wide;
};

// The one column of a sample that a key's value follows from.
enum key_basis {
    BASIS_FRAME,
    BASIS_THREAD,
    BASIS_CPU,
    BASIS_MODE,
    BASIS_SOURCE,
};

struct key {
    const char *name;
    enum column_type type; // Only text means the same from one trace to the next.
    enum key_basis basis;
    enum sample_column column;
    // The column that tells apart two groups of one name, such as the pid, and how it is shown.
    // Unused if `detail_column` has no name.
    enum sample_column detail;
    struct column detail_column;
};

// What the group that `sample` is in is called.
struct cell key_cell(const struct key *key, const struct key_context *context, size_t sample);
struct key_value key_value(const struct key *key, const struct key_context *context, size_t sample);

struct grouping grouping_copy(const struct grouping *grouping);
void grouping_deinit(struct grouping *grouping);
// Adds the keys in a comma-separated list, skipping those that the grouping already has.
MUST_CHECK struct error *grouping_add_keys(struct grouping *grouping, const char *list);
// Like `grouping_add_keys`, for a list that is known to be valid.
void grouping_set_keys(struct grouping *grouping, const char *list);
bool grouping_has_key(const struct grouping *grouping, const char *name);
// Puts a key in front, unless it is there already.
void grouping_require_key(struct grouping *grouping, const char *name);

MUST_CHECK struct error *parse_bucket_size(const char *text, uint64_t *ret);
