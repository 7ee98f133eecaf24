// Writes counters in Prometheus' text format. The values are the raw counts and times that
// PerfMon's formulas start from, so that no scrape depends on the one before, and any number of
// clients may scrape.
#pragma once

#include "base/bytes.h"
#include "base/string_pool.h"
#include "counters/query.h"

#define METRICS_PATH "/metrics"
#define EXPOSITION_TYPE "text/plain; version=0.0.4; charset=utf-8"

// A zeroed one is ready. A metric's name stays with the first counter to have it.
struct exposition {
    VECTOR(struct counter_path) total_paths;
    struct string_pool counter_keys, metric_names;
    struct id_vector family_ids;  // By the id of a counter's key.
    struct id_vector name_owners; // The id of a family, by that of a name.
    VECTOR(struct family *) families;
    struct text_vector warnings; // The caller may empty it.
    struct arena arena;
};

void exposition_deinit(struct exposition *exposition);

// _Total would be counted twice by sum(), so it is given only for a path that spells it out.
MUST_CHECK struct error *exposition_add_path(struct exposition *exposition, const char *text);
// For a metric that no counter is behind, and before the first collection is written. The metric is
// a counter if its name ends in _total. The texts must outlive `exposition`.
struct family *exposition_add_metric(struct exposition *exposition, const char *name,
                                     const char *help);
// Gives such a metric a sample in the next write. `labels` has its braces.
void exposition_put(struct family *metric, const char *labels, double value);
// Appends to `out`. A gap is a missing sample.
void exposition_write(struct exposition *exposition, const struct counter_collection *collection,
                      struct buffer *out);
