// The columns and cells of every table and row cursor. Text in a cell is raw: making it safe is the
// job of the format that shows it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"

enum column_type {
    COLUMN_TEXT,
    COLUMN_COUNT,   // An amount: grouped by thousands for people.
    COLUMN_ID,      // A number that names something: a pid, a CPU, a line.
    COLUMN_ADDRESS, // Hexadecimal everywhere.
    COLUMN_REAL,
    COLUMN_NUMBER, // A real of any size, which keeps all its digits.
    COLUMN_PERCENT,
    COLUMN_BOOLEAN,
    COLUMN_INTEGER, // Signed, in two's complement. Counts, ids and addresses are unsigned.
    COLUMN_DOUBLE,  // A real of any size, with as few digits as read back the same.
    COLUMN_SECONDS, // A real: to the microsecond for programs, and the millisecond for people.
    COLUMN_BYTES,   // Shown in hexadecimal.
    COLUMN_JSON,    // A ready-made value on one line, whose strings come from `escape_for_json`.
    COLUMN_ANY,     // Each cell has a type of its own.
#define COLUMN_TYPE_COUNT (COLUMN_ANY + 1)
};

static inline bool column_is_real(enum column_type type)
{
    return type == COLUMN_REAL || type == COLUMN_NUMBER || type == COLUMN_PERCENT ||
           type == COLUMN_DOUBLE || type == COLUMN_SECONDS;
}

// Whether cells of this type are read with `cell_bytes`.
static inline bool column_is_string(enum column_type type)
{
    return type == COLUMN_TEXT || type == COLUMN_BYTES || type == COLUMN_JSON;
}

// Hints for renderers that lay a table out for people, unless they name another format.
enum column_flag {
    COLUMN_LABEL = 1 << 0,    // Says what the row is; shown after the figures, as it may be long.
    COLUMN_HIDDEN = 1 << 1,   // Repeats what other columns show.
    COLUMN_INDENTED = 1 << 2, // Indented by the table's "depth" column.
    COLUMN_FOOTNOTE = 1 << 3, // A sentence, on a line of its own below the row.
    COLUMN_SPARSE = 1 << 4,   // Zero is left blank.
    COLUMN_DITTO = 1 << 5,    // Text that is the same as in the row above is left blank.
    COLUMN_TAG = 1 << 6,      // A boolean, shown by putting its name after the row.
    COLUMN_NULL_IS_ALL = 1 << 7,  // Null marks a row of totals.
    COLUMN_SIGNED = 1 << 8,       // A change, shown with its sign.
    COLUMN_FINE = 1 << 9,         // A real with three decimals.
    COLUMN_OPTIONAL = 1 << 10,    // JSON leaves it out of a row where it is null. Not the first.
    COLUMN_NANOSECONDS = 1 << 11, // A time, shown in whichever unit suits it.
    COLUMN_SHOWS_EMPTY = 1 << 12, // Empty text is shown as "".
    COLUMN_APPENDS = 1 << 13,     // See `struct row_cursor`.
    // The next two flags mark columns whose function names are shortened to fit, as are those in a
    // column named `function`.
    COLUMN_CALLERS = 1 << 14,     // inner < outer
    COLUMN_INSTRUCTION = 1 << 15, // call 0x1040 <callee>
    COLUMN_COMMAND = 1 << 16, // A command line, whose options are the first to go if it is long.
};

struct column {
    const char *name;
    enum column_type type;
    unsigned flags;
    const char *heading;     // The heading in text output, if it differs from the name.
    const char *description; // One sentence, or NULL.
    uint8_t key;             // See `struct row_cursor`.
    // The width in text output. If the first column has one, rows are not buffered to measure them.
    uint8_t width;
};

struct cell {
    bool present;  // False is null: the value is unknown or has no meaning.
    uint8_t type;  // A column_type, which counts only in a column of COLUMN_ANY.
    uint32_t size; // The length of text, bytes or JSON; 0 for a NUL-terminated string.
    union {
        const char *text;
        uint64_t integer; // Counts, ids, addresses and booleans.
        double real;
    };
};

#define NULL_CELL ((struct cell){0})

// A NULL `text` gives a null cell.
static inline struct cell text_cell(const char *text)
{
    return (struct cell){text != NULL, COLUMN_TEXT, .text = text};
}

// Text, bytes or JSON that is not terminated.
static inline struct cell sized_cell(enum column_type type, const void *data, size_t size)
{
    return (struct cell){true, (uint8_t)type, (uint32_t)size, .text = size ? data : ""};
}

static inline struct cell unsigned_cell(uint64_t value)
{
    return (struct cell){true, COLUMN_ID, .integer = value};
}

static inline struct cell signed_cell(int64_t value)
{
    return (struct cell){true, COLUMN_INTEGER, .integer = (uint64_t)value};
}

static inline struct cell real_cell(double value)
{
    return (struct cell){true, COLUMN_DOUBLE, .real = value};
}

static inline struct cell cell_if(bool is_known, struct cell cell)
{
    return is_known ? cell : NULL_CELL;
}

static inline enum column_type cell_type(const struct column *column, struct cell cell)
{
    return column->type == COLUMN_ANY ? (enum column_type)cell.type : column->type;
}

// `cell` must hold a number and have its `type` set.
static inline double cell_as_real(struct cell cell)
{
    return column_is_real(cell.type)     ? cell.real
           : cell.type == COLUMN_INTEGER ? (double)(int64_t)cell.integer
                                         : (double)cell.integer;
}

// `cell` must be present and hold text, bytes or JSON.
static inline struct bytes cell_bytes(struct cell cell)
{
    return (struct bytes){(const uint8_t *)cell.text, cell.size ?: strlen(cell.text)};
}
