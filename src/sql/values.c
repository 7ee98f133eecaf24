#include "sql/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/numbers.h"
#include "base/text.h"

#define NULL_TAG 0xff

struct cell value_as_key(struct cell value)
{
    if (!value.present || value.type != VALUE_REAL || value.real != floor(value.real))
        return value;
    if (value.real >= -0x1p63 && value.real < 0x1p63)
        return signed_cell((int64_t)value.real);
    return value.real > 0 && value.real < 0x1p64 ? unsigned_cell((uint64_t)value.real) : value;
}

static int rank_of(struct cell value)
{
    return !value.present ? 0 : value.type == VALUE_TEXT ? 2 : value.type == VALUE_BLOB ? 3 : 1;
}

int value_compare(struct cell a, struct cell b)
{
    if (a.type == VALUE_INTEGER && b.type == VALUE_INTEGER)
        return three_way((int64_t)a.integer, (int64_t)b.integer);
    if (rank_of(a) != rank_of(b) || !a.present)
        return rank_of(a) - rank_of(b);
    if (value_is_string(a))
        return memcmp(a.text, b.text, minimum(a.size, b.size)) ?: three_way(a.size, b.size);
    return three_way(value_number(a), value_number(b));
}

void value_encode(struct buffer *out, struct cell value)
{
    vector_push(out, value.present ? value.type : NULL_TAG);
    if (!value.present)
        return;
    if (!value_is_string(value)) {
        buffer_append_varint(out, value.integer);
        return;
    }
    buffer_append_varint(out, value.size);
    char *text = memcpy(buffer_room(out, (size_t)value.size + 1), value.text, value.size);
    text[value.size] = '\0';
    out->count += (size_t)value.size + 1;
}

struct cell value_decode(struct cursor *cursor)
{
    struct cell value = {true, (uint8_t)cursor_integer(cursor, 1)};
    if (value.type == NULL_TAG)
        return NULL_CELL;
    value.integer = cursor_varint(cursor);
    if (value_is_string(value)) {
        value.size = (uint32_t)value.integer;
        value.text = (const char *)cursor_bytes(cursor, (uint64_t)value.size + 1).data;
    }
    return value;
}

// Text must be terminated.
static bool spells_large_integer(struct cell text, uint64_t *ret)
{
    if (text.type != VALUE_TEXT || strspn(text.text, "0123456789") != text.size)
        return false;
    errno = 0;
    *ret = strtoull(text.text, NULL, 10);
    return !errno && *ret > INT64_MAX;
}

struct cell value_from_sqlite(sqlite3_value *given, bool as_number)
{
    switch (sqlite3_value_type(given)) {
    case SQLITE_NULL:
        return NULL_CELL;
    case SQLITE_INTEGER:
        return signed_cell(sqlite3_value_int64(given));
    case SQLITE_FLOAT:
        return real_cell(sqlite3_value_double(given));
    case SQLITE_BLOB: {
        const void *data = sqlite3_value_blob(given);
        return sized_cell(COLUMN_BYTES, data, (size_t)sqlite3_value_bytes(given));
    }
    default:
        break;
    }
    const unsigned char *text = sqlite3_value_text(given);
    struct cell value = sized_cell(COLUMN_TEXT, text, (size_t)sqlite3_value_bytes(given));
    uint64_t large;
    if (!as_number)
        return value;
    if (spells_large_integer(value, &large))
        return unsigned_cell(large);
    sqlite3_value *copy = sqlite3_value_dup(given);
    int type = copy ? sqlite3_value_numeric_type(copy) : SQLITE_TEXT;
    if (type != SQLITE_TEXT)
        value = type == SQLITE_INTEGER ? signed_cell(sqlite3_value_int64(copy))
                                       : real_cell(sqlite3_value_double(copy));
    sqlite3_value_free(copy);
    return value;
}

void value_to_sqlite(sqlite3_context *context, struct cell value)
{
    if (!value.present)
        sqlite3_result_null(context);
    else if (value.type == VALUE_INTEGER)
        sqlite3_result_int64(context, (int64_t)value.integer);
    else if (value.type == VALUE_TEXT)
        sqlite3_result_text(context, value.text, (int)value.size, SQLITE_TRANSIENT);
    else if (value.type == VALUE_REAL)
        sqlite3_result_double(context, value.real);
    else if (value.type == VALUE_BLOB)
        sqlite3_result_blob(context, value.text, (int)value.size, SQLITE_TRANSIENT);
    else
        sqlite3_result_text(context, text_format("%" PRIu64, value.integer), -1, free);
}

const char *sql_type_name(enum column_type type)
{
    switch (type) {
    case COLUMN_ANY:
        return "";
    case COLUMN_ADDRESS:
        return "ADDRESS";
    case COLUMN_BOOLEAN:
        return "BOOLEAN";
    case COLUMN_BYTES:
        return "BLOB";
    default:
        return column_is_string(type) ? "TEXT" : column_is_real(type) ? "REAL" : "INTEGER";
    }
}

enum column_type sql_type_named(const char *declared)
{
    static const enum column_type kept[] = {COLUMN_ADDRESS, COLUMN_BOOLEAN};
    for (size_t i = 0; declared && i < ARRAY_COUNT(kept); i++)
        if (text_equal(declared, sql_type_name(kept[i])))
            return kept[i];
    return declared && text_equal(declared, sql_type_name(COLUMN_ID)) ? COLUMN_ID : COLUMN_ANY;
}

struct cell cell_of_value(enum column_type declared, struct cell value)
{
    uint64_t large;
    if (value.present && declared == COLUMN_ID && spells_large_integer(value, &large))
        return unsigned_cell(large);
    if (value.type == VALUE_INTEGER &&
        (declared == COLUMN_ADDRESS || (declared == COLUMN_BOOLEAN && value.integer <= 1)))
        value.type = declared;
    return value;
}

static bool has_twenty_digits(const char *text, int size)
{
    int digits = 0;
    while (size == 20 && digits < size && isdigit((unsigned char)text[digits]))
        digits++;
    return digits == 20;
}

// Large integers have 19 digits or 20. Other text keeps its usual order, since SQLite hands a
// column's collation on to a CAST of it, and to the other side of a UNION.
static int compare_digits(void *unused, int a_size, const void *a, int b_size, const void *b)
{
    return has_twenty_digits(a, a_size) - has_twenty_digits(b, b_size)
               ?: value_compare(sized_cell(COLUMN_TEXT, a, (size_t)a_size),
                                sized_cell(COLUMN_TEXT, b, (size_t)b_size));
}

void add_unsigned_collation(sqlite3 *connection)
{
    sqlite3_create_collation(connection, UNSIGNED_COLLATION, SQLITE_UTF8, NULL, compare_digits);
}
