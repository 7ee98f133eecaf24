#include "render/escape.h"
#include "render/number.h"
#include "render/render.h"
#include "render/row_writer.h"

// JSON is safe on a terminal as it is. Only a number, true or false can go without quotes.
static void put_json(struct buffer *out, struct bytes json)
{
    bool is_quoted = json.size && (*json.data == '{' || *json.data == '[' || *json.data == '"');
    buffer_append_text(out, is_quoted ? "\"" : "");
    buffer_append(out, json.data, json.size);
    double_quotes(out, out->count - json.size);
    buffer_append_text(out, is_quoted ? "\"" : "");
}

static void put_value(struct buffer *out, enum column_type type, struct cell cell)
{
    if (type == COLUMN_TEXT)
        escape_for_csv(out, cell_bytes(cell));
    else if (type == COLUMN_JSON)
        put_json(out, cell_bytes(cell));
    else
        append_plain_cell(out, type, cell);
}

ALWAYS_INLINE char *put_column(struct row_writer *writer, size_t index, char *next)
{
    struct row_cursor *rows = writer->rows;
    const struct column *column = &rows->columns[index];
    *next = ',';
    next += index > 0;
    if (column->flags & COLUMN_APPENDS) {
        *next++ = '"';
        rows->append_json(rows, index, true, row_writer_buffer(writer, next));
        next = row_writer_resume(writer);
        *next = '"';
        return next + 1;
    }
    struct cell cell = row_cursor_cell(rows, index);
    if (!cell.present)
        return next;
    if (column->type == COLUMN_COUNT || column->type == COLUMN_ID)
        return write_decimal(next, cell.integer);
    put_value(row_writer_buffer(writer, next), cell_type(column, cell), cell);
    return row_writer_resume(writer);
}

void render_csv(const struct answer *answer, FILE *out)
{
    struct table_cursor room;
    struct row_cursor *rows = table_rows(answer->main_table, &room);
    CLEANUP(row_writer_deinit) struct row_writer writer;
    row_writer_init(&writer, rows, out);
    for (size_t i = 0; i < rows->column_count; i++) {
        escape_for_csv(&writer.out, text_bytes(rows->columns[i].name));
        vector_push(&writer.out, i + 1 < rows->column_count ? ',' : '\n');
    }
    while (row_writer_next(&writer))
        row_writer_put_row(&writer, put_column, "\n");
}
