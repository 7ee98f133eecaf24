#include "render/escape.h"
#include "render/number.h"
#include "render/render.h"
#include "render/row_writer.h"

// JSON is safe on a terminal as it is. Only a number, true or false can go without quotes.
static void put_json(struct buffer *out, struct bytes json)
{
    bool is_quoted = json.size && (*json.data == '{' || *json.data == '[' || *json.data == '"');
    char *next = buffer_room(out, 2 * json.size + 2);
    *next = '"';
    next += is_quoted;
    for (size_t i = 0; i < json.size; i++) {
        memcpy(next, (uint8_t[]){json.data[i], '"'}, 2);
        next += 1 + (json.data[i] == '"');
    }
    *next = '"';
    buffer_end_at(out, next + is_quoted);
}

static inline void put_column(struct row_writer *writer, size_t column)
{
    struct buffer *out = &writer->out;
    struct cell cell = row_cursor_cell(writer->rows, column);
    enum column_type type = cell_type(&writer->rows->columns[column], cell);
    char *next = buffer_room(out, 1 + NUMBER_ROOM);
    *next = ',';
    next += column > 0;
    buffer_end_at(out, next);
    if (!cell.present)
        return;
    if (type == COLUMN_COUNT || type == COLUMN_ID)
        buffer_end_at(out, write_decimal(next, cell.integer));
    else if (type == COLUMN_TEXT)
        escape_for_csv(out, cell_bytes(cell));
    else if (type == COLUMN_JSON)
        put_json(out, cell_bytes(cell));
    else
        append_plain_cell(out, type, cell);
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
    while (row_writer_next(&writer)) {
        row_writer_put_row(&writer, put_column);
        vector_push(&writer.out, '\n');
    }
}
