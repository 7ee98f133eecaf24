#include "cli/top/listing.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "render/render.h"

// A narrow screen keeps its room for the share and the name.
static const struct {
    size_t least_width;
    const char *columns;
} optional_columns[] = {
    {80, "samples self_ms self_samples source"},
    {64, "ms total_ms value unit total_value total_samples location"},
    {44, "module address"},
};

void listing_deinit(struct listing *listing)
{
    vector_deinit(&listing->table.columns);
    vector_deinit(&listing->table.cells);
    arena_deinit(&listing->arena);
    *listing = (struct listing){0};
}

size_t listing_count(const struct listing *listing)
{
    return table_row_count(&listing->table);
}

char *listing_label(const struct listing *listing, size_t row)
{
    const struct table *table = &listing->table;
    struct buffer label = {0};
    for (size_t i = 0; row < listing_count(listing) && i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        struct cell cell = table_row(table, row)[i];
        if (!(column->flags & COLUMN_LABEL) || !cell.present)
            continue;
        if (column->type == COLUMN_TEXT)
            buffer_append(&label, cell.text, cell_bytes(cell).size);
        else
            buffer_printf(&label, "%" PRIu64, cell.integer);
        vector_push(&label, '\n');
    }
    return buffer_text(&label);
}

static bool matches(const struct listing *listing, size_t row, const char *search)
{
    AUTO_FREE char *label = listing_label(listing, row);
    return strcasestr(label, search);
}

void listing_fill(struct listing *listing, const struct table *table, bool is_ranked,
                  const char *search)
{
    listing_deinit(listing);
    listing->is_ranked = is_ranked;
    if (!table)
        return;
    struct table *copy = &listing->table;
    vector_for_each (column, &table->columns)
        vector_push(&copy->columns, *column);
    struct table_cursor room;
    for (struct row_cursor *rows = table_rows(table, &room); row_cursor_next(rows);) {
        for (size_t i = 0; i < rows->column_count; i++) {
            struct cell cell = row_cursor_cell(rows, i);
            if (table->stream && cell.present && column_is_string(rows->columns[i].type))
                cell.text =
                    arena_format(&listing->arena, "%.*s", (int)cell_bytes(cell).size, cell.text);
            vector_push(&copy->cells, cell);
        }
        if (is_ranked && *search && !matches(listing, listing_count(listing) - 1, search))
            copy->cells.count -= rows->column_count;
    }
}

struct cell listing_cell(const struct listing *listing, size_t row, const char *column)
{
    int index = table_find_column(&listing->table, column);
    return index < 0 || row >= listing_count(listing) ? NULL_CELL
                                                      : table_row(&listing->table, row)[index];
}

size_t listing_find_label(const struct listing *listing, const char *label)
{
    size_t row = 0;
    for (; row < listing_count(listing); row++) {
        AUTO_FREE char *candidate = listing_label(listing, row);
        if (text_equal(candidate, label))
            break;
    }
    return row;
}

size_t listing_find_match(const struct listing *listing, size_t from, const char *search)
{
    size_t count = listing_count(listing);
    for (size_t step = 0; step < count; step++)
        if (matches(listing, (from + step) % count, search))
            return (from + step) % count;
    return count;
}

size_t listing_find_hottest(const struct listing *listing)
{
    size_t hottest = 0;
    for (size_t row = 1; !listing->is_ranked && row < listing_count(listing); row++)
        if (listing_cell(listing, row, "percent").real >
            listing_cell(listing, hottest, "percent").real)
            hottest = row;
    return hottest;
}

static bool is_left_out(const struct table *table, const struct column *column, size_t width)
{
    if (column->flags & COLUMN_FOOTNOTE)
        return true;
    // The last label is what the table is about.
    bool is_subject = column->flags & COLUMN_LABEL;
    for (const struct column *later = column + 1; later <= vector_last(&table->columns); later++)
        is_subject &= !(later->flags & COLUMN_LABEL);
    if (is_subject && table_find_column(table, "text") < 0)
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(optional_columns); i++)
        if (width < optional_columns[i].least_width &&
            text_is_among(column->name, optional_columns[i].columns))
            return true;
    return false;
}

void listing_lines(const struct listing *listing, size_t first, size_t count, size_t width,
                   struct arena *arena, struct text_vector *ret)
{
    if (!count)
        return;
    // Rows that keep their places are all measured, so that scrolling moves no column.
    size_t from = listing->is_ranked ? first : 0;
    size_t measured = listing->is_ranked ? count : listing_count(listing);
    const struct table *whole = &listing->table;
    CLEANUP(answer_deinit) struct answer answer = {0};
    struct table *part = answer_add_table(&answer, "rows");
    vector_for_each (column, &whole->columns) {
        vector_push(&part->columns, *column);
        if (is_left_out(whole, column, width))
            vector_last(&part->columns)->flags = COLUMN_HIDDEN;
    }
    for (size_t i = 0; i < measured * whole->columns.count; i++)
        vector_push(&part->cells, table_row(whole, from)[i]);

    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        return;
    render_text(&answer, width, file);
    fclose(file);
    char *rest = text;
    vector_push(ret, arena_copy_text(arena, strsep(&rest, "\n")));
    for (size_t row = from; rest && row < first + count; row++) {
        const char *line = strsep(&rest, "\n");
        if (row >= first)
            vector_push(ret, arena_copy_text(arena, line));
    }
}
