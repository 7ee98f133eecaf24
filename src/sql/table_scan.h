// The rows of a table, from each of its traces in turn.
#pragma once

#include "sql/constraint.h"
#include "sql/schema.h"

// A zeroed scan is safe to deinit.
struct table_scan {
    const struct sql_table *table;
    const struct id_vector *used;
    struct scan_request request;
    const struct table_part *part, *end;
    struct row_cursor *rows;
    uint64_t count;
    struct error *error; // Why the scan ended early, until the caller takes it.
};

// Only the columns in `used` may be read. The scan may skip rows outside [first_ns, last_ns].
void table_scan_init(struct table_scan *scan, const struct sql_table *table,
                     const struct id_vector *used, uint64_t first_ns, uint64_t last_ns);
// For the table that takes a stack, of which the first `frame_count` rows are wanted. Any column
// may be read.
void table_scan_init_of_stack(struct table_scan *scan, const struct sql_table *table,
                              uint64_t stack_id, uint64_t frame_count);
// Scans one trace through `selection` instead of its own. Any column may be read.
void table_scan_init_of_selection(struct table_scan *scan, const struct sql_table *table,
                                  const struct selection *selection);
void table_scan_deinit(struct table_scan *scan);
bool table_scan_next(struct table_scan *scan);

// The definition's index of a column plus 1, or 0 if it lacks that.
static inline unsigned own_column(const struct table_part *part, size_t column)
{
    return column < part->columns.count ? part->columns.items[column] : 0;
}

// The column after the last is the row's number.
static inline struct cell table_scan_value(struct table_scan *scan, size_t column)
{
    const struct sql_table *table = scan->table;
    const struct table_part *part = scan->part;
    if (column == table->columns.count)
        return signed_cell((int64_t)scan->count);
    unsigned own = own_column(part, column);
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

// A column that follows from a row's thread, type or frame is tested once for each of those.
static inline bool table_scan_passes(struct table_scan *scan, struct constraint *constraint)
{
    size_t column = constraint->test.column;
    unsigned own = own_column(scan->part, column);
    unsigned kind = own ? scan->rows->columns[own - 1].key : 0;
    uint64_t key = kind ? scan->rows->keys[kind] : 0;
    // Each trace has its own keys, so results are cached only with a single trace.
    uint8_t unkept = 0, *verdict = &unkept;
    if (key && scan->table->parts.count == 1)
        verdict = vector_slot(&constraint->verdicts, key);
    *verdict = *verdict ?: 1 + constraint_passes(constraint, table_scan_value(scan, column));
    return *verdict > 1;
}
