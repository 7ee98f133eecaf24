// The answer to --by, for any table: its keys and its value are found among the table's columns.
#pragma once

#include "base/options.h"
#include "table/table.h"
#include "tables/row_groups.h"

// A zeroed request asks for no grouping.
struct group_request {
    struct text_vector keys;
    const char *value; // NULL for the duration.
    bool has_histogram;
    struct arena arena;
};

enum group_figures {
    FIGURES_AS_THEY_ARE, // The table `groups`: sum, p50, p90, p99 and max.
    FIGURES_OF_WAITS,    // The table `waits`: ms, p50_ms, p90_ms, p99_ms and max_ms.
};

void group_request_deinit(struct group_request *request);
// Adds each key in a list with commas, once.
option_parser option_group_keys; // struct group_request

static inline bool group_request_is_empty(const struct group_request *request)
{
    return !request->keys.count && !request->value && !request->has_histogram;
}

static inline const char *group_request_value(const struct group_request *request)
{
    return request->value ?: "duration_ns";
}

// Takes ownership of `rows`, even on failure. The error for an unknown column suggests the nearest
// names among the columns and `other_names`, which may be NULL.
MUST_CHECK struct error *row_groups_init(struct row_groups *groups, struct row_cursor *rows,
                                         size_t first_field, const struct group_request *request,
                                         const struct text_vector *other_names);

// Adds a table of the first `limit` groups (0 for all), and on request `histogram`, which becomes
// the main table. `groups` must be finished, and must live until the tables are written.
void add_group_tables(const struct row_groups *groups, const struct group_request *request,
                      enum group_figures figures, uint64_t limit, struct answer *answer);
