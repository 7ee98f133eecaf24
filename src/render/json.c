#include <math.h>

#include "base/memory.h"
#include "render/escape.h"
#include "render/number.h"
#include "render/render.h"
#include "render/row_writer.h"

struct json_writer {
    struct row_writer base;
    struct buffer *names; // For each column: what goes before its value.
};

// What a reader of JSON would round or refuse goes in a string.
static void put_value(struct buffer *out, enum column_type type, struct cell cell)
{
    if (type == COLUMN_TEXT) {
        escape_for_json(out, cell_bytes(cell));
        return;
    }
    if (type == COLUMN_JSON) {
        buffer_append(out, cell.text, cell_bytes(cell).size);
        return;
    }
    bool is_quoted = type == COLUMN_ADDRESS || type == COLUMN_BYTES ||
                     integer_exceeds(type, cell, LARGEST_JSON_INTEGER) ||
                     (column_is_real(type) && !isfinite(cell.real));
    if (is_quoted)
        vector_push(out, '"');
    append_plain_cell(out, type, cell);
    if (is_quoted)
        vector_push(out, '"');
}

ALWAYS_INLINE char *put_column(struct row_writer *writer, size_t index, char *next)
{
    struct row_cursor *rows = writer->rows;
    const struct column *column = &rows->columns[index];
    struct cell cell = column->flags & COLUMN_APPENDS ? NULL_CELL : row_cursor_cell(rows, index);
    if (!cell.present && column->flags & COLUMN_OPTIONAL)
        return next;
    const struct buffer *name = &((struct json_writer *)writer)->names[index];
    next = copy_padded(next, name->items, name->count);
    if (column->flags & COLUMN_APPENDS)
        rows->append_json(rows, index, false, row_writer_buffer(writer, next));
    else if (!cell.present)
        return mempcpy(next, "null", strlen("null"));
    else if ((column->type == COLUMN_COUNT || column->type == COLUMN_ID) &&
             cell.integer <= LARGEST_JSON_INTEGER)
        return write_decimal(next, cell.integer);
    else
        put_value(row_writer_buffer(writer, next), cell_type(column, cell), cell);
    return row_writer_resume(writer);
}

// Writes rows as array items, or else as lines. Returns false if the cursor ended in an error.
static bool put_rows(const struct table *table, bool as_array, FILE *out)
{
    struct table_cursor room;
    struct row_cursor *rows = table_rows(table, &room);
    struct json_writer writer = {.names = allocate(rows->column_count, sizeof(*writer.names))};
    struct buffer *text = &writer.base.out;
    row_writer_init(&writer.base, rows, out);
    for (size_t i = 0; i < rows->column_count; i++) {
        buffer_append_text(&writer.names[i], !i ? "{" : table->is_compact ? "," : ", ");
        escape_for_json(&writer.names[i], text_bytes(rows->columns[i].name));
        buffer_append_text(&writer.names[i], table->is_compact ? ":" : ": ");
        buffer_room(&writer.names[i], COPY_STRIDE);
        writer.base.row_room += writer.names[i].count;
    }
    while (row_writer_next(&writer.base)) {
        if (as_array)
            buffer_append_text(text, rows->count > 1 ? ",\n    " : "\n    ");
        row_writer_put_row(&writer.base, put_column, "}\n");
        text->count -= as_array;
    }
    if (as_array && !rows->error)
        buffer_append_text(text, rows->count ? "\n  ]" : "]");
    for (size_t i = 0; i < rows->column_count; i++)
        vector_deinit(&writer.names[i]);
    free(writer.names);
    row_writer_deinit(&writer.base);
    return !rows->error;
}

static void put_warnings(const struct answer *answer, FILE *out)
{
    fputs("\n}, \"warnings\": [", out);
    for (size_t i = 0; i < answer->warnings.count; i++) {
        fputs(i ? ",\n  " : "\n  ", out);
        put_json_string(answer->warnings.items[i], out);
    }
    fputs(answer->warnings.count ? "\n]}\n" : "]}\n", out);
}

void render_json(const struct answer *answer, FILE *out)
{
    fputs("{\"tables\": {", out);
    for (size_t i = 0; i < answer->tables.count; i++) {
        fputs(i ? ",\n  " : "\n  ", out);
        put_json_string(answer->tables.items[i]->name, out);
        fputs(": [", out);
        // The document is left open, so that no reader takes a part for the whole.
        if (!put_rows(answer->tables.items[i], true, out))
            return;
    }
    put_warnings(answer, out);
}

void render_json_lines(const struct answer *answer, FILE *out)
{
    put_rows(answer->main_table, false, out);
}
