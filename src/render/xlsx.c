// A sheet for each table, with a frozen and filterable heading, real numbers, and a native chart.
//
// libxlsxwriter makes all but the rows, which xlsx_rows.h writes and xlsx_archive.h puts in. The
// library does not check all of its allocations, so this file makes sure that it has room.
#include <errno.h>
#include <math.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/progress.h"
#include "base/text.h"
#include "os/file.h"
#include "os/temporary_file.h"
#include "render/escape.h"
#include "render/number.h"
#include "render/render.h"
#include "render/sheet_names.h"
#include "render/xlsx_archive.h"
#include "render/xlsx_chart.h"

#define MAX_DATA_ROWS (LXW_ROW_MAX - 1)
#define MAX_TEXT_LENGTH 32000
#define MAX_COLUMN_WIDTH 56
#define FILTER_BUTTON_WIDTH 3
#define MAX_CHART_ROWS 15
#define ROWS_PER_UPDATE 1024
#define MAX_COLUMNS_BESIDE_CHART 15
// Above this, a spreadsheet rounds.
#define LARGEST_EXACT_INTEGER UINT64_C(999999999999999)
// More than the library allocates for a sheet with the most columns, or to pack the workbook.
#define LIBRARY_MEMORY (8 * MIB)

struct book {
    lxw_workbook *workbook;
    lxw_format *heading, *number_heading, *wrapped, *formats[COLUMN_TYPE_COUNT];
    struct sheet_names names;
    struct buffer text;
    struct xlsx_rows rows;
    struct arena arena;
    struct text_vector notes; // Notes on tables that are not whole on one sheet. In `arena`.
    lxw_error failure;
};

// The part of a table that one sheet holds.
struct sheet {
    const struct table *table;
    struct row_cursor *source; // At the first row, if there is one.
    size_t rows;
    const char *name;
    lxw_worksheet *worksheet;
    lxw_chart *chart;
    lxw_row_t charted_rows;
};

static void book_deinit(struct book *book)
{
    // The library closes a sheet's file only as it packs it.
    for (lxw_worksheet *worksheet = book->workbook ? STAILQ_FIRST(book->workbook->worksheets)
                                                   : NULL;
         worksheet; worksheet = STAILQ_NEXT(worksheet, list_pointers))
        fclose(worksheet->optimize_tmpfile);
    lxw_workbook_free(book->workbook);
    xlsx_rows_deinit(&book->rows);
    sheet_names_deinit(&book->names);
    vector_deinit(&book->text);
    vector_deinit(&book->notes);
    arena_deinit(&book->arena);
}

static void check(struct book *book, lxw_error result)
{
    book->failure = book->failure ?: result;
}

// Under a limit on memory, the library would crash or drop cells.
static void ensure_library_memory(void)
{
    void *room =
        mmap(NULL, LIBRARY_MEMORY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        out_of_memory(LIBRARY_MEMORY);
    munmap(room, LIBRARY_MEMORY);
}

static lxw_format *number_format(struct book *book, const char *pattern)
{
    lxw_format *format = workbook_add_format(book->workbook);
    format_set_num_format(format, pattern);
    return format;
}

static lxw_format *heading_format(struct book *book, uint8_t alignment, uint8_t indent)
{
    lxw_format *format = workbook_add_format(book->workbook);
    format_set_bold(format);
    format_set_bg_color(format, 0xdde5f0);
    format_set_bottom(format, LXW_BORDER_THIN);
    format_set_align(format, alignment);
    format_set_indent(format, indent);
    return format;
}

static void add_formats(struct book *book)
{
    book->heading = heading_format(book, LXW_ALIGN_LEFT, 1);
    book->number_heading = heading_format(book, LXW_ALIGN_RIGHT, 2); // Clear of the filter button.
    book->wrapped = number_format(book, "@");
    format_set_text_wrap(book->wrapped);
    // Text, also once someone edits the cell.
    book->formats[COLUMN_TEXT] = book->formats[COLUMN_ADDRESS] = book->formats[COLUMN_BYTES] =
        book->formats[COLUMN_JSON] = number_format(book, "@");
    format_set_indent(book->formats[COLUMN_TEXT], 1);
    book->formats[COLUMN_COUNT] = number_format(book, "#,##0");
    book->formats[COLUMN_ID] = book->formats[COLUMN_INTEGER] = number_format(book, "0");
    book->formats[COLUMN_REAL] = number_format(book, "#,##0.0");
    book->formats[COLUMN_PERCENT] = number_format(book, "0.0\"%\"");
}

static uint32_t style_of(lxw_format *format)
{
    return format ? (uint32_t)lxw_format_get_xf_index(format) : 0;
}

// Passes the cell that is about to be written to the chart's cache.
static void note_for_chart(const struct book *book, const struct sheet *sheet,
                           lxw_series_data_point cell)
{
    if (sheet->chart && book->rows.row <= sheet->charted_rows)
        xlsx_chart_cache_cell(sheet->chart, book->rows.row, book->rows.column, cell);
}

// Each of the functions that put a cell returns its width.
static size_t put_string(struct book *book, const struct sheet *sheet, enum column_type type,
                         struct cell cell, lxw_format *format)
{
    book->text.count = 0;
    append_plain_cell(&book->text, type, cell);
    if (book->text.count > MAX_TEXT_LENGTH) {
        // A character takes at most four bytes.
        book->text.count = display_prefix(buffer_text(&book->text), MAX_TEXT_LENGTH / 4);
        buffer_append_text(&book->text, "... [too long for a cell]");
    }
    char *text = buffer_text(&book->text);
    note_for_chart(book, sheet, (lxw_series_data_point){.is_string = true, .string = text});
    xlsx_put_text(&book->rows, buffer_bytes(&book->text), style_of(format));
    // A character of up to four bytes takes a column, unless it only combines with another.
    return book->text.count / 4 > MAX_COLUMN_WIDTH ? MAX_COLUMN_WIDTH : display_width(text);
}

static size_t put_text(struct book *book, const struct sheet *sheet, const char *text,
                       lxw_format *format)
{
    return put_string(book, sheet, COLUMN_TEXT, text_cell(text), format);
}

// The width of the integer part, with a comma between thousands.
static size_t grouped_width(double value)
{
    size_t digits = 1;
    for (uint64_t rest = value > 0 ? (uint64_t)minimum(value, 1e19) : 0; rest >= 10; rest /= 10)
        digits++;
    return digits + (digits - 1) / 3;
}

static size_t put_cell(struct book *book, const struct sheet *sheet,
                       const struct column *description, struct cell cell)
{
    enum column_type type = cell_type(description, cell);
    lxw_format *format = book->formats[type];
    bool is_real = column_is_real(type);
    if (!cell.present && description->flags & COLUMN_NULL_IS_ALL)
        return put_text(book, sheet, "all", NULL);
    if (!cell.present) {
        note_for_chart(book, sheet, (lxw_series_data_point){.no_data = true});
        xlsx_skip_cell(&book->rows);
        return 0;
    }
    if (column_is_string(type) || type == COLUMN_ADDRESS ||
        integer_exceeds(type, cell, LARGEST_EXACT_INTEGER) || (is_real && !isfinite(cell.real)))
        return put_string(book, sheet, type, cell, format);
    if (type == COLUMN_BOOLEAN) {
        xlsx_put_boolean(&book->rows, cell.integer);
        return strlen("FALSE");
    }
    double value = is_real ? cell.real : (double)(int64_t)cell.integer;
    if (type == COLUMN_SECONDS)
        value = round(value * 1e6) / 1e6;
    note_for_chart(book, sheet, (lxw_series_data_point){.number = value});
    xlsx_put_number(&book->rows, value, style_of(format));
    return grouped_width(value) + (is_real ? 3 : 0);
}

static void set_width(struct book *book, const struct sheet *sheet, size_t column, size_t width)
{
    check(book, worksheet_set_column(sheet->worksheet, (lxw_col_t)column, (lxw_col_t)column,
                                     (double)minimum(width + 3, (size_t)MAX_COLUMN_WIDTH), NULL));
}

static struct error *begin_sheet(struct book *book, const char *wanted, struct sheet *sheet)
{
    ensure_library_memory();
    sheet->name = sheet_names_add(&book->names, wanted);
    sheet->worksheet = workbook_add_worksheet(book->workbook, sheet->name);
    if (!sheet->worksheet)
        return temporary_file_failure(errno);
    xlsx_begin_sheet(&book->rows);
    worksheet_freeze_panes(sheet->worksheet, 1, 0);
    worksheet_set_landscape(sheet->worksheet);
    worksheet_fit_to_pages(sheet->worksheet, 1, 0);
    return NULL;
}

// The library has seen no cells, so it is told how far they reach.
static struct error *end_sheet(struct book *book, const struct sheet *sheet)
{
    lxw_worksheet *worksheet = sheet->worksheet;
    worksheet->dim_rowmin = worksheet->dim_colmin = 0;
    worksheet->dim_rowmax = book->rows.row - 1;
    worksheet->dim_colmax = (lxw_col_t)(book->rows.column - 1);
    return xlsx_end_sheet(&book->rows);
}

static struct error *put_rows(struct book *book, struct sheet *sheet)
{
    struct row_cursor *rows = sheet->source;
    const struct column *columns = rows->columns;
    size_t count = rows->column_count;
    AUTO_FREE size_t *widths = allocate(count, sizeof(*widths));
    xlsx_begin_row(&book->rows);
    for (size_t i = 0; i < count; i++) {
        bool is_text = column_is_string(columns[i].type) || columns[i].type == COLUMN_ADDRESS;
        widths[i] =
            put_text(book, sheet, columns[i].name, is_text ? book->heading : book->number_heading) +
            FILTER_BUTTON_WIDTH;
    }
    TRY(xlsx_end_row(&book->rows));
    for (; !rows->has_ended && sheet->rows < MAX_DATA_ROWS; row_cursor_next(rows)) {
        // Rows that stream report how far their source has come.
        if (sheet->rows % ROWS_PER_UPDATE == 0 && table_row_count(sheet->table))
            progress_update("writing the workbook", rows->count, table_row_count(sheet->table));
        sheet->rows++;
        xlsx_begin_row(&book->rows);
        for (size_t i = 0; i < count; i++)
            widths[i] =
                maximum(widths[i], put_cell(book, sheet, &columns[i], row_cursor_cell(rows, i)));
        TRY(xlsx_end_row(&book->rows));
    }
    for (size_t i = 0; i < count; i++)
        set_width(book, sheet, i, widths[i]);
    check(book, worksheet_autofilter(sheet->worksheet, 0, 0, (lxw_row_t)sheet->rows,
                                     (lxw_col_t)(count - 1)));
    return NULL;
}

static struct error *put_record(struct book *book, const struct sheet *sheet)
{
    const struct table *table = sheet->table;
    xlsx_begin_row(&book->rows);
    size_t name_width = put_text(book, sheet, "name", book->heading);
    size_t value_width = put_text(book, sheet, "value", book->heading);
    TRY(xlsx_end_row(&book->rows));
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        xlsx_begin_row(&book->rows);
        name_width = maximum(name_width, put_text(book, sheet, column->name, NULL));
        value_width =
            maximum(value_width, put_cell(book, sheet, column, row_cursor_cell(sheet->source, i)));
        TRY(xlsx_end_row(&book->rows));
    }
    row_cursor_next(sheet->source);
    set_width(book, sheet, 0, name_width);
    set_width(book, sheet, 1, value_width);
    return NULL;
}

// Puts the chart where it needs little scrolling: beside the table, below it, or on its own sheet.
static struct error *place_chart(struct book *book, const struct sheet *sheet)
{
    const struct table *table = sheet->table;
    bool below = table->columns.count > MAX_COLUMNS_BESIDE_CHART;
    struct sheet host = *sheet;
    size_t row = below ? sheet->rows + 2 : 1;
    if (below && sheet->rows > MAX_CHART_ROWS) {
        AUTO_FREE char *wanted = text_format("Chart of %s", sheet->name);
        TRY(begin_sheet(book, wanted, &host));
        row = 1;
    }
    lxw_chart_options options = {.x_scale = 1.3,
                                 .y_scale = 0.7 + 0.06 * sheet->charted_rows,
                                 .object_position = LXW_OBJECT_DONT_MOVE_DONT_SIZE};
    check(book, worksheet_insert_chart_opt(host.worksheet, (lxw_row_t)row,
                                           below ? 0 : (lxw_col_t)(table->columns.count + 1),
                                           sheet->chart, &options));
    return NULL;
}

static struct error *put_sheet(struct book *book, struct sheet sheet)
{
    const struct table *table = sheet.table;
    TRY(begin_sheet(book, table->sheet ?: table->name, &sheet));
    // Only a table in memory says ahead how many rows there are to chart.
    if (table->chart.category && table_row_count(table) && sheet.source->count == 1) {
        sheet.charted_rows =
            (lxw_row_t)minimum(table_row_count(table), table->chart.rows ?: (size_t)MAX_CHART_ROWS);
        sheet.chart = xlsx_chart_create(book->workbook, table, sheet.name, sheet.charted_rows);
    }
    TRY(table->is_record ? put_record(book, &sheet) : put_rows(book, &sheet));
    TRY(end_sheet(book, &sheet));
    return sheet.chart ? place_chart(book, &sheet) : NULL;
}

// Rows past a sheet's limit go on in another.
static struct error *put_table(struct book *book, const struct table *table)
{
    struct table_cursor room;
    struct row_cursor *rows = table_rows(table, &room);
    row_cursor_next(rows);
    do
        TRY(put_sheet(book, (struct sheet){table, rows}));
    while (!rows->has_ended);
    const char *name = table->sheet ?: table->name;
    if (table->omitted_rows || rows->is_cut)
        vector_push(
            &book->notes,
            arena_format(&book->arena, "%s lacks %s more rows, which were not asked for (%s)", name,
                         table->omitted_rows ? format_count(table->omitted_rows).text : "some",
                         table->omitted_hint));
    else if (rows->count > MAX_DATA_ROWS)
        vector_push(&book->notes,
                    arena_format(&book->arena, "%s has %s rows, and goes on in the sheets after it",
                                 name, format_count(rows->count).text));
    return take_pointer(rows->error);
}

static struct error *put_note(struct book *book, const struct sheet *sheet, const char *text,
                              lxw_format *format)
{
    xlsx_begin_row(&book->rows);
    put_text(book, sheet, text, format);
    return xlsx_end_row(&book->rows);
}

static struct error *put_notes(struct book *book, const struct answer *answer)
{
    struct sheet sheet = {0};
    TRY(begin_sheet(book, "Notes", &sheet));
    check(book, worksheet_set_column(sheet.worksheet, 0, 0, 2 * MAX_COLUMN_WIDTH, NULL));
    TRY(put_note(book, &sheet, "note", book->heading));
    vector_for_each (headline, &answer->headlines)
        TRY(put_note(book, &sheet, *headline, book->wrapped));
    vector_for_each (warning, &answer->warnings) {
        AUTO_FREE char *text = text_format("Warning: %s", *warning);
        TRY(put_note(book, &sheet, text, book->wrapped));
    }
    vector_for_each (note, &book->notes)
        TRY(put_note(book, &sheet, *note, book->wrapped));
    return end_sheet(book, &sheet);
}

static struct error *pack(struct book *book, const char *empty_path, int *ret_fd)
{
    if (book->failure)
        return error_failure("cannot make the workbook: %s; use --format csv",
                             lxw_strerror(book->failure));
    ensure_library_memory();
    if (workbook_close(take_pointer(book->workbook)))
        return temporary_file_failure(errno ?: ENOSPC);
    AUTO_CLOSE int fd = temporary_file_open();
    if (fd < 0)
        return temporary_file_failure(errno);
    TRY(xlsx_write_archive(empty_path, &book->rows, fd));
    *ret_fd = take_descriptor(&fd);
    return NULL;
}

struct error *render_xlsx(const struct answer *answer, int *ret_fd)
{
    AUTO_CLOSE int empty_fd = temporary_file_open();
    if (empty_fd < 0)
        return temporary_file_failure(errno);
    struct short_text empty_path = descriptor_path(empty_fd);
    AUTO_FREE char *folder = text_copy(temporary_folder());
    ensure_library_memory();
    // In its constant-memory mode, the library leaves the charts' copies of cells to us.
    lxw_workbook_options options = {.constant_memory = true, .tmpdir = folder};
    CLEANUP(book_deinit) struct book book = {workbook_new_opt(empty_path.text, &options)};
    TRY(xlsx_rows_init(&book.rows));
    add_formats(&book);
    vector_for_each (table, &answer->tables)
        TRY(put_table(&book, *table));
    if (answer->headlines.count || answer->warnings.count || book.notes.count)
        TRY(put_notes(&book, answer));
    return pack(&book, empty_path.text, ret_fd);
}
