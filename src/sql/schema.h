// The tables of all the traces, as one set. A table has each column that it has in any trace, which
// is null in the rows of the others.
#pragma once

#include "sql/traces.h"

#define TRACE_COLUMN_NAME "trace"
#define STACK_COLUMN_NAME "stack_id"

// A table's rows in one trace.
struct table_part {
    size_t trace;
    const struct table_definition *definition;
    // By merged column: the definition's index plus 1, or 0. May be shorter than the table.
    struct id_vector columns;
};

struct sql_table {
    const char *name, *description;
    struct sql_traces *traces;
    VECTOR(struct column) columns;               // `*` omits the columns with COLUMN_HIDDEN.
    int trace_column, time_column, stack_column; // Or -1.
    VECTOR(struct table_part) parts;
};

struct sql_schema {
    VECTOR(struct sql_table) tables;
    struct arena arena;
};

void sql_schema_init(struct sql_schema *schema, struct sql_traces *traces);
void sql_schema_deinit(struct sql_schema *schema);

// Whether this is the frames table, which takes a stack as its argument.
static inline bool sql_table_takes_stack(const struct sql_table *table)
{
    return table->parts.items->definition == &frame_table;
}
