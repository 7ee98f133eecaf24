// Typed columns and rows: the shape of every answer.
//
// An analysis fills tables and knows nothing of formats; a renderer prints any table and knows
// nothing of traces. Text in a cell is raw: making it safe is the renderer's job.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/vector.h"

enum column_type {
    COLUMN_TEXT,
    COLUMN_COUNT,   // An amount: grouped by thousands for people.
    COLUMN_ID,      // A number that names something: a pid, a CPU, a line.
    COLUMN_ADDRESS, // Hexadecimal everywhere.
    COLUMN_REAL,
    COLUMN_NUMBER, // A real of any size, which keeps all its digits.
    COLUMN_PERCENT,
    COLUMN_BOOLEAN,
#define COLUMN_TYPE_COUNT (COLUMN_BOOLEAN + 1)
};

static inline bool column_is_real(enum column_type type)
{
    return type == COLUMN_REAL || type == COLUMN_NUMBER || type == COLUMN_PERCENT;
}

// Hints for renderers that lay a table out for people. JSON and CSV ignore them.
enum column_flag {
    COLUMN_LABEL = 1 << 0,    // Says what the row is; shown after the figures, as it may be long.
    COLUMN_HIDDEN = 1 << 1,   // Repeats what other columns show.
    COLUMN_INDENTED = 1 << 2, // Indented by the table's "depth" column.
    COLUMN_FOOTNOTE = 1 << 3, // A sentence, on a line of its own below the row.
    COLUMN_SPARSE = 1 << 4,   // Zero is left blank.
    COLUMN_DITTO = 1 << 5,    // Text that is the same as in the row above is left blank.
    COLUMN_TAG = 1 << 6,      // A boolean, shown by putting its name after the row.
    COLUMN_NULL_IS_ALL = 1 << 7, // Null marks a row of totals.
    COLUMN_SIGNED = 1 << 8,      // A change, shown with its sign.
    COLUMN_FINE = 1 << 9,        // A real with three decimals.
};

struct column {
    const char *name;
    enum column_type type;
    unsigned flags;
    const char *heading; // For text, if it is not the name.
};

struct cell {
    bool present; // False is null: the value is unknown or has no meaning.
    union {
        const char *text;
        uint64_t integer; // Counts, ids, addresses and booleans.
        double real;
    };
};

// Bars for a table's first rows. Columns are given by name.
struct chart {
    const char *category; // NULL for no chart.
    const char *values[4];
    bool side_by_side; // Instead of stacked.
    size_t rows;       // 0 for the usual number.
};

struct table {
    const char *name;
    const char *title; // A heading for people, or NULL.
    const char *sheet; // Its name in a workbook, if that is not `name`.
    struct chart chart;
    VECTOR(struct column) columns;
    VECTOR(struct cell) cells; // Row by row.
    // If not NULL, it has the rows instead of `cells`, and only a workbook can show them.
    struct row_spool *spool;
    size_t spooled_rows;
    uint64_t omitted_rows;    // Rows that exist, but were not asked for.
    const char *omitted_hint; // How to see them.
    bool is_record;           // One row, best read as a list of names and values.
    bool hidden;              // Left out for people, who are given the same facts in words.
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
PRINTF_LIKE(2) void answer_headline(struct answer *answer, const char *format, ...);
PRINTF_LIKE(2) void answer_warn(struct answer *answer, const char *format, ...);
// A warning about one of many files. The same one about further files only adds to a count.
void answer_warn_of_input(struct answer *answer, const char *path, const char *text);

void table_add_column(struct table *table, const char *name, enum column_type type, unsigned flags);
// The column's index, or -1.
int table_find_column(const struct table *table, const char *name);
size_t table_row_count(const struct table *table);
// Keeps the first `limit` rows; 0 keeps them all.
void table_truncate(struct table *table, uint64_t limit);

// Moves the rows in `cells` to the spool, if the table has one. Their text need then last no
// longer.
void table_spool_rows(struct table *table);

static inline const struct cell *table_row(const struct table *table, size_t row)
{
    return &table->cells.items[row * table->columns.count];
}

// Cells are added left to right, row after row. Text is borrowed, and NULL text is null.
void table_put_text(struct table *table, const char *text);
void table_put_integer(struct table *table, uint64_t value);
void table_put_real(struct table *table, double value);
// Null unless it is `known`.
void table_put_integer_if(struct table *table, bool known, uint64_t value);
void table_put_real_if(struct table *table, bool known, double value);
void table_put_null(struct table *table);
void table_put_nulls(struct table *table, size_t count);
