// How one cell reads to a person.
#pragma once

#include "table/row_cursor.h"

// A cell of the current row, safe for a terminal. Indentation is given at most `max_indent`
// columns. Returns whether it is a string.
bool append_text_of_cell(struct row_cursor *rows, size_t column, size_t max_indent,
                         struct buffer *out);
