// A text of SQL statements, as an answer with a streaming table for each that gives rows.
#pragma once

#include "sql/database.h"

// It must outlive its answer, and not be moved. A zeroed one may be deinitialised.
struct script {
    struct database *database;
    const char *text;
    struct answer *answer;
    bool warns; // The traces' warnings are added after the last row.

    const char *rest;
    sqlite3_stmt *statement;
    const char *statement_text;
    bool has_early_row;
};

// Finds any mistake before a row is given, and tells the traces what will be read. The members
// above the gap must be set.
MUST_CHECK struct error *script_prepare(struct script *script);
// Once the traces are loaded: runs up to the first row, so that most failures come before any
// output. The rest runs as the answer's tables are read, in their order.
MUST_CHECK struct error *script_start(struct script *script);
void script_deinit(struct script *script);
