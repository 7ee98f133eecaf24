// How one use of a table in a statement gets its rows.
//
// Comparisons with constants are tested as the table is scanned. A table that is searched again and
// again, as the inner one of a join is, gets an index on the columns that are compared. Rows for a
// GROUP BY are put in groups here, which is much faster than SQLite's sorting them.
#pragma once

#include "sql/constraint.h"
#include "sql/row_index.h"
#include "sql/schema.h"

struct plan {
    struct sql_tests tests;  // In the order of their arguments.
    struct id_vector used;   // The columns that the statement reads.
    struct id_vector groups; // The columns to group by.
    uint64_t descending;     // A bit for each of `groups`.
    bool needs_row_ids;

    // For the index.
    struct id_vector keys;         // Columns that must equal something that varies.
    int rank_column, reach_column; // Or -1.
    bool has_scanned, has_index;
    struct row_index index;
    uint64_t keys_with_text; // A bit for each of `keys`.
};

// Fills in SQLite's xBestIndex request, except for `idxNum`.
struct plan *plan_create(const struct sql_table *table, sqlite3_index_info *request);
void plan_destroy(struct plan *plan);
