// The rows of a table, from each of its traces in turn.
#pragma once

#include "sql/schema.h"
#include "sql/values.h"

// A zeroed one may be deinitialised.
struct table_scan {
    const struct sql_table *table;
    const struct id_vector *used;
    struct scan_request request;
    const struct table_part *part, *end;
    struct row_cursor *rows;
    uint64_t count;
    struct error *error; // Why it ended early, until someone takes it.
};

// Only the columns in `used` may be read. It may leave out rows before the first time or after the
// last.
void table_scan_init(struct table_scan *scan, const struct sql_table *table,
                     const struct id_vector *used, uint64_t first_ns, uint64_t last_ns);
// For the table that takes a stack. Any column may be read.
void table_scan_init_of_stack(struct table_scan *scan, const struct sql_table *table,
                              uint64_t stack_id);
void table_scan_deinit(struct table_scan *scan);
bool table_scan_next(struct table_scan *scan);

// The column after the last is the row's number.
static inline struct cell table_scan_value(struct table_scan *scan, size_t column)
{
    const struct sql_table *table = scan->table;
    const struct table_part *part = scan->part;
    if (column == table->columns.count)
        return signed_cell((int64_t)scan->count);
    unsigned own = column < part->columns.count ? part->columns.items[column] : 0;
    if (!own)
        return (int)column == table->trace_column
                   ? value_of_cell(COLUMN_TEXT,
                                   text_cell(table->traces->all.items[part->trace].name))
                   : NULL_CELL;
    struct cell cell = row_cursor_cell(scan->rows, own - 1);
    if ((int)column == table->stack_column)
        cell.integer = sql_stack_id(table->traces, part->trace, cell.integer);
    return value_of_cell(cell_type(&scan->rows->columns[own - 1], cell), cell);
}
