// Cells as SQL sees them, here called values. A value is null, or has one of the types below, and
// its text or bytes always have their size.
//
// SQLite's integers are signed. An address keeps its bits, as a hexadecimal literal does. An amount
// or an id from 2^63 on keeps its digits: SQLite gets it as text, in a column that compares as
// numbers.
#pragma once

#include <math.h>

#include "sql/sqlite.h"
#include "table/column.h"

enum value_type {
    VALUE_INTEGER = COLUMN_INTEGER,
    VALUE_LARGE = COLUMN_ID, // From 2^63 on.
    VALUE_REAL = COLUMN_DOUBLE,
    VALUE_TEXT = COLUMN_TEXT,
    VALUE_BLOB = COLUMN_BYTES,
};

// Orders the digits of large integers.
#define UNSIGNED_COLLATION "unsigned"

static inline bool value_is_string(struct cell value)
{
    return value.type == VALUE_TEXT || value.type == VALUE_BLOB;
}

static inline bool value_is_number(struct cell value)
{
    return value.present && !value_is_string(value);
}

static inline bool value_is_stack_id(struct cell value)
{
    return value.type == VALUE_INTEGER && (int64_t)value.integer >= 0;
}

static inline bool column_is_numeric(enum column_type type)
{
    return type != COLUMN_ANY && !column_is_string(type);
}

static inline struct cell value_of_cell(enum column_type type, struct cell cell)
{
    if (!cell.present)
        return NULL_CELL;
    if (type == COLUMN_COUNT || type == COLUMN_ID)
        return cell.integer > INT64_MAX ? unsigned_cell(cell.integer)
                                        : signed_cell((int64_t)cell.integer);
    if (column_is_string(type))
        return sized_cell(type == COLUMN_BYTES ? COLUMN_BYTES : COLUMN_TEXT, cell.text,
                          cell_bytes(cell).size);
    if (column_is_real(type))
        return cell_if(!isnan(cell.real), real_cell(cell.real));
    return signed_cell((int64_t)cell.integer);
}

// Converts any number exactly.
static inline long double value_number(struct cell value)
{
    return value.type == VALUE_REAL    ? (long double)value.real
           : value.type == VALUE_LARGE ? (long double)value.integer
                                       : (long double)(int64_t)value.integer;
}

// A real that is a whole number becomes an integer, so that equal values have equal encodings.
struct cell value_as_key(struct cell value);

// As SQLite sorts: null, numbers, text, blobs.
int value_compare(struct cell a, struct cell b);

void value_encode(struct buffer *out, struct cell value);
// A string points into the cursor's bytes, and is terminated.
struct cell value_decode(struct cursor *cursor);

// A string is valid as long as `given`. With `as_number`, text that spells a number is converted,
// as it is when SQLite compares it with a numeric column.
struct cell value_from_sqlite(sqlite3_value *given, bool as_number);
void value_to_sqlite(sqlite3_context *context, struct cell value);

// The type's name in SQL; it is empty for COLUMN_ANY.
const char *sql_type_name(enum column_type type);
// These two functions give a result's value the type of its source column. `declared` may be NULL.
enum column_type sql_type_named(const char *declared);
struct cell cell_of_value(enum column_type declared, struct cell value);

void add_unsigned_collation(sqlite3 *connection);
