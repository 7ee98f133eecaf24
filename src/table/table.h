// Typed columns and rows: the shape of every answer.
//
// An analysis fills tables and knows nothing of formats; a renderer prints any table and knows
// nothing of traces. A table holds its rows in memory, or streams them from a row cursor.
//
// A row in memory is written cell by cell, each beside its column's name and flags:
//
//     table_text(table, "module", COLUMN_LABEL, use->name);
//     table_count(table, "samples", 0, use->samples);
//     table_end_row(table);
//
// The first row names the columns. A table that may get no rows starts with a blank one, which is
// dropped: `put_use(table_blank_row(table), &(struct use){0})`.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/vector.h"
#include "table/row_cursor.h"

// Bars for a table's first rows. Columns are given by name.
struct chart {
    const char *category; // NULL for no chart.
    const char *values[4];
    bool side_by_side; // Instead of stacked.
    size_t rows;       // 0 for the usual number.
};

struct table {
    const char *name;
    const char *title;      // A heading for people, or NULL.
    size_t title_name_size; // Length of the function name that starts the title, or 0.
    const char *sheet;      // Its name in a workbook, if that is not `name`.
    struct chart chart;
    struct arena *arena; // The answer's.
    VECTOR(struct column) columns;
    VECTOR(struct cell) cells; // Row by row.
    size_t filled;             // The number of cells in the row that is being written.
    bool is_named;             // The first row has ended.
    bool is_blank;             // The row that is being written will be dropped.
    // If not NULL, the rows come from this cursor instead of `cells`, and can be read only once.
    struct row_cursor *stream;
    uint64_t omitted_rows;    // Rows that exist, but were not asked for.
    const char *omitted_hint; // How to see them.
    bool is_record;           // One row, best read as a list of names and values.
    bool is_compact;          // Its JSON has no spaces.
    bool hidden;              // Left out of text output, which gives the same facts in sentences.
};

struct input_warning {
    const char *text, *first_path;
    size_t index, count;
};

// Everything that one command has to say. A zeroed answer is empty.
struct answer {
    struct arena arena; // For text that nothing else owns.
    struct text_vector headlines;
    VECTOR(struct table *) tables;
    struct table *main_table; // The one that a single-table format holds.
    struct text_vector warnings;
    VECTOR(struct input_warning) input_warnings;
};

void answer_deinit(struct answer *answer);
// The newest table is the main one, unless the caller then says otherwise.
struct table *answer_add_table(struct answer *answer, const char *name);
// Like `answer_add_table`, for rows that are pulled as the table is written. The answer destroys
// the cursor. The cursor may add warnings to the answer until its rows end.
struct table *answer_add_stream(struct answer *answer, const char *name, struct row_cursor *rows);
// Once the answer is written: the error that ended one of its streams, or NULL.
MUST_CHECK struct error *answer_take_error(const struct answer *answer);
PRINTF_LIKE(2) void answer_headline(struct answer *answer, const char *format, ...);
PRINTF_LIKE(2) void answer_warn(struct answer *answer, const char *format, ...);
// Adds a warning about one of many files. Repeats for further files only raise a count.
void answer_warn_of_input(struct answer *answer, const char *path, const char *text);

// The column's index, or -1.
int table_find_column(const struct table *table, const char *name);
// Counts the rows in memory, and not those of a stream.
size_t table_row_count(const struct table *table);
// Keeps the first `limit` rows; 0 keeps them all.
void table_truncate(struct table *table, uint64_t limit);
// Adds a column to a finished table. `cells` has one cell for each row.
void table_append_column(struct table *table, struct column column, const struct cell *cells);

struct table_cursor {
    struct row_cursor rows;
    const struct table *table;
};

// The table's stream, or else a cursor in `room` over its cells, which needs no destroying.
struct row_cursor *table_rows(const struct table *table, struct table_cursor *room);

static inline const struct cell *table_row(const struct table *table, size_t row)
{
    return &table->cells.items[row * table->columns.count];
}

// Makes the next row one that only names the columns. Returns `table`.
struct table *table_blank_row(struct table *table);
// Aborts if the row's number of cells differs from the first row's.
void table_end_row(struct table *table);

// These add one cell to the row. The `_if` forms add a null cell unless `known`.
void table_put(struct table *table, struct column column, struct cell cell);
// The text is borrowed, and NULL is null.
void table_text(struct table *table, const char *name, unsigned flags, const char *text);
void table_text_copy(struct table *table, const char *name, unsigned flags, const char *text);
void table_boolean(struct table *table, const char *name, unsigned flags, bool value);
void table_address(struct table *table, const char *name, unsigned flags, uint64_t value);
void table_count(struct table *table, const char *name, unsigned flags, uint64_t value);
void table_count_if(struct table *table, const char *name, unsigned flags, bool known,
                    uint64_t value);
void table_id(struct table *table, const char *name, unsigned flags, uint64_t value);
void table_id_if(struct table *table, const char *name, unsigned flags, bool known, uint64_t value);
void table_real(struct table *table, const char *name, unsigned flags, double value);
void table_real_if(struct table *table, const char *name, unsigned flags, bool known, double value);
void table_percent(struct table *table, const char *name, unsigned flags, double value);
void table_percent_if(struct table *table, const char *name, unsigned flags, bool known,
                      double value);
// These convert nanoseconds to a real number of milliseconds.
void table_ms(struct table *table, const char *name, unsigned flags, uint64_t ns);
void table_ms_if(struct table *table, const char *name, unsigned flags, bool known, uint64_t ns);

// Sets the heading that text output shows for the latest cell's column.
void table_heading(struct table *table, const char *heading);
// Makes a name or a heading for the first row. Later rows need none, and get NULL.
PRINTF_LIKE(2) const char *table_name(struct table *table, const char *format, ...);
