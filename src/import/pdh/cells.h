// Splits a log into rows and cells, in place.
#pragma once

#include "base/vector.h"

struct cell_reader {
    char *next;
    char separator;
    size_t next_line; // Counts from 1.

    // The latest row. Its cells are trimmed, and trailing empty cells are left out.
    size_t line;
    VECTOR(char *) cells;
    size_t written_count; // Includes the trailing empty cells.
    bool ends_file;       // No line ending follows the row.
    bool ends_in_quotes;  // The row's last cell has no closing quote.
};

// Moves to the line that names the counters, and takes the separator from it. Returns false if
// there is no such line.
bool cell_reader_find_header(struct cell_reader *reader);
// Passes over empty rows. False at the end.
bool cell_reader_next(struct cell_reader *reader);

// Whether a cell has the shape of a counter's path.
bool is_counter_heading(const char *cell);
