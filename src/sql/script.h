// A text of SQL statements, as an answer with a streaming table for each that gives rows.
#pragma once

#include "sql/database.h"

// A script must outlive its answer, and not be moved. A zeroed one is safe to deinit.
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

// Finds any mistake before a row is returned, and tells the traces what will be read. Set the
// fields from `database` to `warns` first.
MUST_CHECK struct error *script_prepare(struct script *script);
// Once the traces are loaded: runs up to the first row, so that most failures come before any
// output. The rest runs as the answer's tables are read, in their order.
MUST_CHECK struct error *script_start(struct script *script);
void script_deinit(struct script *script);
