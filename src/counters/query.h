// A query reads the counters that a set of paths matches, again and again.
//
//     counter_query_create(paths, count, &options, &query);
//     counter_query_collect(query);              // Rates need an earlier collection.
//     ...wait...
//     vector_for_each (reading, &counter_query_collect(query)->readings)
//
// Paths are matched anew in each collection, so instances come and go. An instance keeps its #index
// for life, and when another takes over its path, a gap separates their values.
//
// A query is for one thread at a time; separate queries share nothing.
#pragma once

#include "counters/definition.h"
#include "counters/path.h"
#include "table/table.h"

struct counter_query;
struct counter_supplier;

// One concrete path. It lives as long as the query, unless the query `forgets`.
struct counter {
    uint32_t id;      // 1, 2, 3... in the order of first appearance. One path has one id.
    const char *path; // Without a computer.
    struct counter_name name;
    const struct counter_definition *definition;
    bool is_total;       // Belongs to the _Total instance.
    bool is_application; // Does not belong to a system object.
    size_t path_index;   // The first of the query's paths that matches it.
};

struct counter_reading {
    const struct counter *counter;
    unsigned pid;   // The process that the instance belongs to now, or 0.
    bool has_value; // False is a gap.
    bool has_raw;   // Also true in a first collection, and after a reset.
    double value;
    uint64_t observations; // For an average, 1 plus the number of values in it; otherwise 0.
    double raw, base;      // As counter_in_units gives them: bytes, seconds or a count.
};

struct counter_collection {
    uint64_t time_ns; // On the trace clock.
    uint64_t wall_ns; // Since 1970.
    // In the order of the paths, then by object, instance and counter. A counter that several paths
    // match appears once. Instances that have gone do not appear.
    VECTOR(struct counter_reading) readings;
    struct text_vector warnings; // Only warnings that no earlier collection gave.
};

struct counter_query_options {
    // For a query without end: paths that have gone are freed, and may come back with a new id.
    // A `struct counter` then lasts only until the next collection.
    bool forgets;
    const char *root;                        // Where proc/ and sys/ are; NULL for "/".
    const struct counter_supplier *supplier; // Instead of the applications of this machine.
};

// Fails for a path that can never match: bad syntax, another computer, or a counter that a system
// object does not have. A path may still wait for its instance or its application; see
// counter_query_check. `options` may be NULL.
MUST_CHECK struct error *counter_query_create(const char *const *paths, size_t path_count,
                                              const struct counter_query_options *options,
                                              struct counter_query **ret);
void counter_query_destroy(struct counter_query *query);
DEFINE_DESTROYP(counter_query)

// The result lasts until the next collection.
const struct counter_collection *counter_query_collect(struct counter_query *query);

// NULL if path number `path_index` matched something in the last collection. Otherwise a usage
// error that names the wrong part and the near matches: a strict caller fails with it, and a
// patient one shows it as a warning, or does not ask.
MUST_CHECK struct error *counter_query_check_path(struct counter_query *query, size_t path_index);
// The first such error of any path.
MUST_CHECK struct error *counter_query_check(struct counter_query *query);

// Whether a path's object is a system object, so that only its instance can be missing.
bool counter_query_is_system_path(const struct counter_query *query, size_t path_index);

// Tables for browsing. `filter` is an object's name or a path, and may have wildcards; NULL is
// everything. A filter that matches nothing is an error, with the near matches.

// "objects": object, kind (system or application), counters, instances, description.
MUST_CHECK struct error *counter_list_objects(const char *filter, struct answer *answer);
// "counters": path (with "(*)" for the instance), object, counter, type, description, source.
MUST_CHECK struct error *counter_list_counters(const char *filter, struct answer *answer);
// "instances": object, instance (as a path spells it), pid.
MUST_CHECK struct error *counter_list_instances(const char *filter, struct answer *answer);
// "paths": path, for every counter of every instance.
MUST_CHECK struct error *counter_list_paths(const char *filter, struct answer *answer);
// A row of the table `paths`.
void counter_put_path(struct table *table, const char *path);
