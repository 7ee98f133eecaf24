// Numbers for programs: no grouping, no units, and no more digits than mean something.
#pragma once

#include "base/digits.h"
#include "table/column.h"

// For a cell that is present, and not a string.
void append_plain_number(struct buffer *out, enum column_type type, struct cell cell);
// Any cell that is present, as text that is safe on a terminal.
void append_plain_cell(struct buffer *out, enum column_type type, struct cell cell);

// Whether the cell is an integer whose magnitude exceeds `limit`.
static inline bool integer_exceeds(enum column_type type, struct cell cell, uint64_t limit)
{
    bool is_negative = type == COLUMN_INTEGER && (int64_t)cell.integer < 0;
    return !column_is_real(type) && (is_negative ? -cell.integer : cell.integer) > limit;
}
