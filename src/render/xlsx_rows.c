#include "render/xlsx_rows.h"

#include <errno.h>
#include <math.h>

#include "base/numbers.h"
#include "os/file.h"
#include "os/temporary_file.h"
#include "render/number.h"

#define LETTERS 26
#define BATCH_SIZE (64 * KIB)
// More than the tags around any cell.
#define TAGS_ROOM 192
// A number below this with up to six decimals has at most 15 digits, which a double keeps.
#define MAX_SHORT_NUMBER 1e9
#define MAX_WHOLE_NUMBER 1e15

struct error *xlsx_rows_init(struct xlsx_rows *rows)
{
    *rows = (struct xlsx_rows){temporary_file_open()};
    return rows->fd < 0 ? temporary_file_failure(errno) : NULL;
}

void xlsx_rows_deinit(struct xlsx_rows *rows)
{
    cleanup_descriptor(&rows->fd);
    vector_deinit(&rows->pending);
    vector_deinit(&rows->sheets);
}

static struct error *flush(struct xlsx_rows *rows)
{
    int failure = file_write_all(rows->fd, rows->pending.items, rows->pending.count);
    rows->written += rows->pending.count;
    rows->pending.count = 0;
    return failure ? temporary_file_failure(failure) : NULL;
}

void xlsx_begin_sheet(struct xlsx_rows *rows)
{
    vector_push(&rows->sheets, {rows->written, rows->written});
    rows->row = 0;
}

struct error *xlsx_end_sheet(struct xlsx_rows *rows)
{
    TRY(flush(rows));
    vector_last(&rows->sheets)->end = rows->written;
    return NULL;
}

#define PUT(next, literal) ((char *)mempcpy(next, literal, sizeof(literal) - 1))

void xlsx_begin_row(struct xlsx_rows *rows)
{
    char *next = PUT(buffer_room(&rows->pending, TAGS_ROOM), "<row r=\"");
    buffer_end_at(&rows->pending, PUT(write_decimal(next, rows->row + 1), "\">"));
    rows->column = 0;
}

struct error *xlsx_end_row(struct xlsx_rows *rows)
{
    buffer_append_text(&rows->pending, "</row>");
    rows->row++;
    return rows->pending.count >= BATCH_SIZE ? flush(rows) : NULL;
}

void xlsx_skip_cell(struct xlsx_rows *rows)
{
    rows->column++;
}

// A to Z, then AA to ZZ, then AAA on.
static char *write_column_name(char *out, uint32_t column)
{
    if (column >= LETTERS + LETTERS * LETTERS)
        *out++ = (char)('A' + (column / LETTERS - 1) / LETTERS - 1);
    if (column >= LETTERS)
        *out++ = (char)('A' + (column / LETTERS - 1) % LETTERS);
    *out++ = (char)('A' + column % LETTERS);
    return out;
}

// Leaves the tag open for more attributes, with room for those. The format makes a cell's address
// optional, but Gnumeric does not.
static char *begin_cell(struct xlsx_rows *rows, uint32_t style)
{
    char *next = PUT(buffer_room(&rows->pending, TAGS_ROOM), "<c r=\"");
    next = PUT(write_decimal(write_column_name(next, rows->column), rows->row + 1), "\"");
    if (style)
        next = PUT(write_decimal(PUT(next, " s=\""), style), "\"");
    rows->column++;
    return next;
}

// XML forbids a > only after ]], and the names of C++ have many.
static void append_escaped(struct buffer *out, struct bytes text)
{
    char *next = buffer_room(out, text.size * strlen("&amp;"));
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte == '&')
            next = PUT(next, "&amp;");
        else if (byte == '<')
            next = PUT(next, "&lt;");
        else if (byte == '>' && i && text.data[i - 1] == ']')
            next = PUT(next, "&gt;");
        else
            *next++ = (char)byte;
    }
    buffer_end_at(out, next);
}

void xlsx_put_text(struct xlsx_rows *rows, struct bytes text, uint32_t style)
{
    char *next = begin_cell(rows, style);
    if (!text.size) {
        buffer_end_at(&rows->pending, PUT(next, "/>"));
        return;
    }
    next = PUT(next, " t=\"inlineStr\"><is><t");
    if (text.data[0] == ' ' || text.data[text.size - 1] == ' ')
        next = PUT(next, " xml:space=\"preserve\"");
    buffer_end_at(&rows->pending, PUT(next, ">"));
    append_escaped(&rows->pending, text);
    buffer_append_text(&rows->pending, "</t></is></c>");
}

void xlsx_put_number(struct xlsx_rows *rows, double value, uint32_t style)
{
    struct buffer *out = &rows->pending;
    buffer_end_at(out, PUT(begin_cell(rows, style), "><v>"));
    if (fabs(value) < MAX_WHOLE_NUMBER && value == (double)(int64_t)value)
        append_plain_number(out, COLUMN_INTEGER, unsigned_cell((uint64_t)(int64_t)value));
    else if (fabs(value) < MAX_SHORT_NUMBER && round(value * 1e6) / 1e6 == value)
        append_plain_number(out, COLUMN_REAL, real_cell(value));
    else
        // The format that libxlsxwriter uses for a chart's copy.
        buffer_printf(out, "%.16g", value);
    buffer_append_text(out, "</v></c>");
}

void xlsx_put_boolean(struct xlsx_rows *rows, bool value)
{
    char *next = PUT(begin_cell(rows, 0), " t=\"b\"><v>");
    *next = value ? '1' : '0';
    buffer_end_at(&rows->pending, PUT(next + 1, "</v></c>"));
}
