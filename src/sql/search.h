// One pass over the rows of a table that a plan asks for.
#pragma once

#include "sql/plan.h"
#include "sql/table_scan.h"

enum row_origin {
    FROM_SCAN,
    FROM_INDEX,
    FROM_GROUPS,
};

struct search {
    const struct sql_table *table;
    struct plan *plan;
    VECTOR(struct constraint) constraints; // One for each of the plan's tests.
    enum row_origin origin;
    bool has_ended;
    uint64_t count; // Of the rows so far.

    struct table_scan scan;
    struct index_search lookup;
    struct sorter groups;
    // The columns that the index and the groups store beside their keys.
    struct id_vector indexed, grouped;
    struct cell *row; // Unless the origin is FROM_SCAN: each column, and then the row's id.
    struct buffer key, values, wanted_key;
};

void search_init(struct search *search, const struct sql_table *table);
void search_deinit(struct search *search);

// Moves to the first row. `arguments` has one for each of the plan's tests.
MUST_CHECK struct error *search_start(struct search *search, struct plan *plan,
                                      sqlite3_value **arguments);
MUST_CHECK struct error *search_next(struct search *search);

static inline struct cell search_value(struct search *search, size_t column)
{
    return search->origin == FROM_SCAN ? table_scan_value(&search->scan, column)
                                       : search->row[column];
}

// The row's place in the whole table, by which SQLite tells rows apart in an OR or a RIGHT JOIN.
MUST_CHECK struct error *search_row_id(struct search *search, uint64_t *ret);
