#include "render/text_cells.h"

#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "base/text.h"
#include "render/number.h"

static void put_real(double value, bool fine, struct buffer *out)
{
    uint64_t unit = fine ? 1000 : 10;
    double rounded = (value < 0 ? -value : value) * (double)unit + 0.5;
    if (!(rounded < (double)UINT64_MAX)) {
        buffer_printf(out, "%.3g", value);
        return;
    }
    uint64_t parts = (uint64_t)rounded;
    buffer_printf(out, "%s%s.%0*" PRIu64, value < 0 ? "-" : "", format_count(parts / unit).text,
                  fine ? 3 : 1, parts % unit);
}

static bool needs_rounding(double value)
{
    return isfinite(value) &&
           (value < 0 || value > (double)LARGEST_JSON_INTEGER || value != (double)(uint64_t)value);
}

static void put_value(const struct column *column, struct cell cell, struct buffer *out)
{
    enum column_type type = cell_type(column, cell);
    cell.type = (uint8_t)type;
    if (column->flags & COLUMN_NANOSECONDS)
        buffer_append_text(out, format_nanoseconds(cell_as_real(cell)).text);
    else if (type == COLUMN_COUNT)
        buffer_append_text(out, format_count(cell.integer).text);
    else if (type == COLUMN_REAL)
        put_real(cell.real, column->flags & COLUMN_FINE, out);
    else if (type == COLUMN_DOUBLE && needs_rounding(cell.real))
        buffer_printf(out,
                      fabs(cell.real) < 0.1    ? "%.3g"
                      : fabs(cell.real) < 1e15 ? "%.3f"
                                               : "%.15g",
                      cell.real);
    else if (type == COLUMN_PERCENT || type == COLUMN_SECONDS)
        buffer_printf(out, type == COLUMN_PERCENT ? "%.1f%%" : "%.3f", cell.real);
    else if (column->flags & COLUMN_SHOWS_EMPTY && column_is_string(type) && !cell_bytes(cell).size)
        buffer_append_text(out, "\"\"");
    else if (type == COLUMN_BOOLEAN)
        buffer_append_text(out, cell.integer ? "yes" : "no");
    else
        append_plain_cell(out, type, cell);
}

// Past the limit, indentation starts over, and the depth is given as a number.
static void put_indentation(uint64_t depth, size_t limit, struct buffer *out)
{
    if (depth >= limit)
        buffer_printf(out, "%-3" PRIu64 " ", depth);
    buffer_printf(out, "%*s", (int)(depth % limit), "");
}

bool append_text_of_cell(struct row_cursor *rows, size_t index, size_t max_indent,
                         struct buffer *out)
{
    const struct column *column = &rows->columns[index];
    unsigned flags = column->flags;
    uint64_t depth =
        flags & COLUMN_INDENTED
            ? row_cursor_cell(rows, (size_t)row_cursor_find_column(rows, "depth")).integer
            : 0;
    struct cell cell = row_cursor_cell(rows, index);
    if (flags & COLUMN_TAG) {
        buffer_append_text(out, cell.integer ? column->name : "");
    } else if (!cell.present) {
        bool blank = column->type == COLUMN_TEXT || flags & COLUMN_SPARSE;
        buffer_append_text(out, flags & COLUMN_NULL_IS_ALL ? "all" : blank ? "" : "-");
    } else if (cell.integer || !(flags & COLUMN_SPARSE)) {
        if (depth)
            put_indentation(depth, max_indent, out);
        if (flags & COLUMN_SIGNED && cell.real >= 0)
            buffer_append_text(out, "+");
        put_value(column, cell, out);
    }
    return cell.present && column_is_string(cell_type(column, cell));
}
