// frames(stack_id): a table that takes a stack as its argument.
#pragma once

#include "sql/schema.h"
#include "sql/sqlite.h"

struct frames_module {
    const struct sql_table *table;
    // The argument is a hidden column. Named stack_id, it can be joined on; but it then makes the
    // bare stack_id of `FROM samples, frames(stack_id)` ambiguous.
    bool names_argument;
};

// Replaces any earlier frames table. `module` must outlive the connection.
void add_frames_table(sqlite3 *connection, struct frames_module *module);
