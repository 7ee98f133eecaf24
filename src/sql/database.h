// Traces as a database that can only be read.
#pragma once

#include "sql/frames.h"
#include "sql/stack_functions.h"
#include "sql/virtual_table.h"

// A database must not be moved. A zeroed one is safe to deinit.
struct database {
    struct sql_traces traces;
    struct sql_schema schema;
    sqlite3 *connection;
    struct virtual_tables tables;
    struct frames_module frames;
    struct stack_functions stack_functions;
    bool is_trusted;  // The statement is our own.
    bool drops_view;  // SQLite's last authorizer call was for DROP VIEW.
    bool has_refused; // The last statement tried to do more than read.
    // How often the last statement named the start of an activity or a wait.
    unsigned span_start_reads;
};

// Call once all traces are in `traces`.
MUST_CHECK struct error *database_open(struct database *database);
// Loads what the statements so far need, and applies `filter`, which must outlive the database.
// Call only once.
MUST_CHECK struct error *database_load(struct database *database, const struct filter *filter);
void database_deinit(struct database *database);

// Prepares the first statement of `text`. `*ret` is NULL if there is only a comment. Returns
// SQLite's status.
int database_prepare(struct database *database, const char *text, sqlite3_stmt **ret,
                     const char **ret_rest);
// `statement` may be NULL. No other statement may still be prepared.
void database_finalize(struct database *database, sqlite3_stmt *statement);
// Runs a statement of our own, which may do anything.
void database_run_own(struct database *database, const char *text);
