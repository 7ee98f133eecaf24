// Tables for people. The first rows are held back to measure the columns; the rest stream.
#include "base/text.h"
#include "base/memory.h"
#include "render/escape.h"
#include "render/render.h"
#include "render/row_writer.h"
#include "render/text_cells.h"
#include "render/text_names.h"

#define GAP 2
// One long name should not push every other row's next column far to the right, unless its
// column asks for that width.
#define MAX_PADDED_WIDTH 48
#define MIN_SQUEEZED_WIDTH 12
#define UNLIMITED_INDENT 120
#define MAX_HELD_SIZE (4 * MIB)

struct shown_column {
    size_t index, width;
    bool is_text, is_squeezed;
};

struct layout VECTOR_OF(struct shown_column);

struct page {
    struct row_writer held; // Buffers the held cells' text, as terminated strings.
    FILE *out;
    size_t width, max_indent;
    bool is_started;
    bool is_record; // A record table also shows its hidden columns.
    struct buffer line;
    struct layout layout;
    struct text_vector cells; // Of one row.
    struct column_state {
        struct buffer above;       // For COLUMN_DITTO.
        bool has_text;             // For COLUMN_ANY.
        struct fitted_names names; // Of the held rows, if it is a squeezed column of functions.
    } * columns;
};

static void put_fitted(struct buffer *line, const char *text, size_t width)
{
    if (display_width(text) <= width) {
        buffer_append_text(line, text);
        return;
    }
    buffer_append(line, text, display_prefix(text, width - minimum(width, (size_t)1)));
    buffer_append_text(line, ELLIPSIS);
}

static void trim_line(struct page *page)
{
    while (page->line.count && *vector_last(&page->line) == ' ')
        page->line.count--;
}

static void end_line(struct page *page)
{
    trim_line(page);
    vector_push(&page->line, '\n');
    fwrite_unlocked(page->line.items, 1, page->line.count, page->out);
    page->line.count = 0;
    page->is_started = true;
}

static char *hold_cell(struct row_writer *held, size_t column, char *next)
{
    struct page *page = (struct page *)held;
    struct buffer *out = row_writer_buffer(held, next);
    if (page->is_record || !(held->rows->columns[column].flags & COLUMN_HIDDEN))
        page->columns[column].has_text |=
            append_text_of_cell(held->rows, column, page->max_indent, out);
    vector_push(out, '\0');
    return row_writer_resume(held);
}

// Points `page->cells` at the held row that starts at `offset`, and returns where the next does.
static size_t split_row(struct page *page, size_t offset)
{
    for (size_t i = 0; i < page->held.rows->column_count; i++) {
        const char *text = (const char *)page->held.out.items + offset;
        *vector_slot(&page->cells, i) = text;
        offset += strlen(text) + 1;
    }
    return offset;
}

// Holds rows until they take `size` bytes, or the cursor pauses or ends.
static enum row_step hold_rows(struct page *page, size_t size)
{
    enum row_step step = ROW_READY;
    while (page->held.out.count < size && (step = row_cursor_step(page->held.rows)) == ROW_READY)
        row_writer_put_row(&page->held, hold_cell, "");
    return step;
}

// Narrows the widest text, a column at a time, until the table fits.
static void squeeze(struct layout *layout, size_t page_width)
{
    size_t total = 0;
    vector_for_each (column, layout)
        total += column->width + GAP;
    for (; total > page_width + GAP; total--) {
        struct shown_column *widest = NULL;
        size_t widest_excess = 0;
        vector_for_each (column, layout) {
            // The last column is what the table is about, so it is given twice the room.
            size_t excess = column == vector_last(layout) ? column->width / 2 : column->width;
            if (column->is_text && column->width > MIN_SQUEEZED_WIDTH && excess > widest_excess) {
                widest = column;
                widest_excess = excess;
            }
        }
        if (!widest)
            return;
        widest->width--;
        widest->is_squeezed = true;
    }
}

static void lay_out(struct page *page)
{
    const struct row_cursor *rows = page->held.rows;
    struct layout *layout = &page->layout;
    layout->count = 0;
    for (unsigned labels = 0; labels <= COLUMN_LABEL; labels += COLUMN_LABEL) {
        for (size_t i = 0; i < rows->column_count; i++) {
            const struct column *column = &rows->columns[i];
            bool is_text = column_is_string(column->type) ||
                           (column->type == COLUMN_ANY && page->columns[i].has_text);
            if (!(column->flags & (COLUMN_HIDDEN | COLUMN_FOOTNOTE | COLUMN_TAG)) &&
                (column->flags & COLUMN_LABEL) == labels)
                vector_push(layout, {i, column->width, is_text});
        }
    }
    if (rows->columns->width)
        return;
    for (size_t offset = 0; offset < page->held.out.count;) {
        offset = split_row(page, offset);
        vector_for_each (column, layout)
            column->width = maximum(column->width, display_width(page->cells.items[column->index]));
    }
    if (page->width)
        squeeze(layout, page->width);
    else
        vector_for_each (column, layout)
            column->width =
                minimum(column->width, maximum((size_t)rows->columns[column->index].width,
                                               (size_t)MAX_PADDED_WIDTH));
}

static void put_spaces(struct buffer *line, size_t count)
{
    memset(buffer_room(line, count), ' ', count);
    line->count += count;
}

// Shortens the function names of the held rows from `offset` on.
static void fold_names(struct page *page, size_t offset)
{
    vector_for_each (column, &page->layout) {
        if (!column->is_squeezed ||
            !column_holds_functions(&page->held.rows->columns[column->index]))
            continue;
        struct fitted_names *names = &page->columns[column->index].names;
        fitted_names_deinit(names);
        names->append = append_name_in_columns;
        for (size_t next = offset; next < page->held.out.count;) {
            next = split_row(page, next);
            fitted_names_add(names, page->cells.items[column->index]);
        }
        fitted_names_fold(names, column->width);
    }
}

static const char *with_folded_names(struct page *page, const struct shown_column *column,
                                     const char *text, struct buffer *room)
{
    unsigned flags = page->held.rows->columns[column->index].flags;
    if (flags & COLUMN_COMMAND && display_width(text) > column->width) {
        append_fitted_command(room, text, column->width);
        return buffer_text(room);
    }
    if (!(flags & (COLUMN_CALLERS | COLUMN_INSTRUCTION)))
        return fitted_names_get(&page->columns[column->index].names, text);
    (flags & COLUMN_CALLERS ? append_fitted_callers : append_fitted_instruction)(room, text,
                                                                                 column->width);
    return buffer_text(room);
}

static void put_cell(struct page *page, const struct shown_column *column, const char *text)
{
    AUTO_VECTOR struct buffer folded = {0};
    if (column->is_squeezed)
        text = with_folded_names(page, column, text, &folded);
    size_t padding =
        column->width ? column->width - minimum(column->width, display_width(text)) : 0;
    put_spaces(&page->line, column->is_text ? 0 : padding);
    if (column->is_squeezed)
        put_fitted(&page->line, text, column->width);
    else
        buffer_append_text(&page->line, text);
    put_spaces(&page->line, (column->is_text ? padding : 0) + GAP);
}

static const char *unless_repeated(struct buffer *above, const char *text)
{
    if (text_equal(buffer_text(above), text))
        return "";
    above->count = 0;
    buffer_append_text(above, text);
    return text;
}

static void put_row(struct page *page, bool is_heading)
{
    const struct column *columns = page->held.rows->columns;
    size_t count = is_heading ? 0 : page->held.rows->column_count;
    const char **cells = page->cells.items;
    vector_for_each (column, &page->layout) {
        size_t i = column->index;
        put_cell(page, column,
                 !is_heading && columns[i].flags & COLUMN_DITTO
                     ? unless_repeated(&page->columns[i].above, cells[i])
                     : cells[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (!(columns[i].flags & COLUMN_TAG) || !*cells[i])
            continue;
        trim_line(page);
        if (!page->width ||
            display_width(buffer_text(&page->line)) + strlen(cells[i]) + 3 <= page->width)
            buffer_printf(&page->line, " (%s)", cells[i]);
    }
    end_line(page);
    for (size_t i = 0; i < count; i++) {
        if (columns[i].flags & COLUMN_FOOTNOTE && *cells[i]) {
            buffer_printf(&page->line, "    %s: %s", columns[i].heading ?: columns[i].name,
                          cells[i]);
            end_line(page);
        }
    }
}

// The headings are the first row that is held.
static void put_rows(struct page *page, enum row_step step)
{
    lay_out(page);
    for (bool is_heading = true;; step = hold_rows(page, ROW_BATCH_SIZE)) {
        fold_names(page, is_heading ? split_row(page, 0) : 0);
        for (size_t offset = 0; offset < page->held.out.count; is_heading = false) {
            offset = split_row(page, offset);
            put_row(page, is_heading);
        }
        page->held.out.count = 0;
        if (step == ROW_END || !row_writer_flush(&page->held))
            return;
    }
}

static void put_record(struct page *page)
{
    const struct row_cursor *rows = page->held.rows;
    size_t width = 0;
    for (size_t i = 0; i < rows->column_count; i++)
        width = maximum(width, strlen(rows->columns[i].name));
    split_row(page, split_row(page, 0));
    for (size_t i = 0; i < rows->column_count; i++) {
        buffer_printf(&page->line, "%-*s%s", (int)width + GAP, rows->columns[i].name,
                      page->cells.items[i]);
        end_line(page);
    }
}

static void put_title(struct page *page, const struct table *table)
{
    AUTO_VECTOR struct buffer safe = {0};
    escape_bytes_for_terminal(
        &safe, (struct bytes){(const uint8_t *)table->title, table->title_name_size});
    size_t name_size = safe.count;
    escape_for_terminal(&safe, table->title + table->title_name_size);
    if (page->width && name_size)
        append_fitted_title(&page->line, buffer_text(&safe), name_size, page->width);
    else
        buffer_append_text(&page->line, buffer_text(&safe));
    end_line(page);
}

static void put_table(struct page *page, const struct table *table)
{
    struct row_cursor *rows = page->held.rows;
    page->is_record = table->is_record;
    for (size_t i = 0; i < rows->column_count; i++) {
        // A heading can hold a name from the trace.
        escape_for_terminal(&page->held.out, rows->columns[i].heading ?: rows->columns[i].name);
        vector_push(&page->held.out, '\0');
    }
    bool is_measured = !rows->column_count || !rows->columns->width;
    enum row_step step = ROW_READY;
    while (is_measured && !rows->count && step != ROW_END)
        step = hold_rows(page, page->held.out.count + MAX_HELD_SIZE);
    bool has_rows = !is_measured || rows->count || table->omitted_rows;
    if (page->is_started && (has_rows || table->title))
        end_line(page);
    if (table->title)
        put_title(page, table);
    if (has_rows && table->is_record)
        put_record(page);
    else if (has_rows)
        put_rows(page, step);
    if (table->omitted_rows)
        fprintf(page->out, "(%s more row%s; %s)\n", format_count(table->omitted_rows).text,
                plural(table->omitted_rows), table->omitted_hint);
    else if (rows->is_cut)
        fprintf(page->out, "(more rows; %s)\n", table->omitted_hint);
}

void render_text(const struct answer *answer, size_t width, FILE *out)
{
    struct page page = {{0}, out, width, width ? maximum(width / 4, (size_t)8) : UNLIMITED_INDENT};
    vector_for_each (headline, &answer->headlines) {
        AUTO_VECTOR struct buffer text = {0};
        escape_for_terminal(&text, *headline);
        // Only the first headline, the target, can be of any length, so only it is truncated.
        put_fitted(&page.line, buffer_text(&text),
                   width && headline == answer->headlines.items ? width : SIZE_MAX);
        end_line(&page);
    }
    vector_for_each (table, &answer->tables) {
        if ((*table)->hidden)
            continue;
        struct table_cursor room;
        struct row_cursor *rows = table_rows(*table, &room);
        AUTO_FREE struct column_state *columns = page.columns =
            allocate(rows->column_count, sizeof(*columns));
        row_writer_init(&page.held, rows, out);
        put_table(&page, *table);
        page.held.out.count = 0;
        row_writer_deinit(&page.held);
        for (size_t i = 0; i < rows->column_count; i++) {
            vector_deinit(&columns[i].above);
            fitted_names_deinit(&columns[i].names);
        }
    }
    vector_deinit(&page.line);
    vector_deinit(&page.layout);
    vector_deinit(&page.cells);
}
