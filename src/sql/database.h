// Traces as a database that can only be read.
#pragma once

#include "sql/frames.h"
#include "sql/stack_functions.h"
#include "sql/virtual_table.h"

// It must not be moved. A zeroed one may be deinitialised.
struct database {
    struct sql_traces traces;
    struct sql_schema schema;
    sqlite3 *connection;
    struct virtual_tables tables;
    struct frames_module frames;
    struct stack_functions stack_functions;
    bool is_trusted;           // The statement is our own.
    bool drops_view;           // That is what SQLite last asked about.
    bool has_refused;          // The last one tried to do more than read.
    unsigned span_start_reads; // How often the last one named the start of an activity or a wait.
};

// Once `traces` has them all.
MUST_CHECK struct error *database_open(struct database *database);
// Loads what the statements so far need, and applies `filter`, which must outlive it. It is called
// once.
MUST_CHECK struct error *database_load(struct database *database, const struct filter *filter);
void database_deinit(struct database *database);

// Prepares the first statement of `text`, which is NULL if there is only a comment. Returns
// SQLite's status.
int database_prepare(struct database *database, const char *text, sqlite3_stmt **ret,
                     const char **ret_rest);
// No other may be prepared still. It may be NULL.
void database_finalize(struct database *database, sqlite3_stmt *statement);
// Runs a statement of our own, which may do anything.
void database_run_own(struct database *database, const char *text);
