// Finds the headings and the rows of a log, among whatever else has been added to it.
#include <ctype.h>

#include "base/text.h"
#include "import/pdh/cells.h"
#include "import/pdh/sheet.h"

// A short row is padded with gaps, so many short rows under a long header expand greatly.
#define CELL_ALLOWANCE 1000000
#define CELLS_PER_BYTE 2

struct splitter {
    struct sheet *sheet;
    struct cell_reader reader;
    size_t time_column;
    struct id_vector counters;         // Of each column; 0 if it is no counter's.
    const struct sheet_header *header; // The current header, which the rows point to.
    size_t counter_count, cell_count;  // Counters in a row, and cells in all rows.
    // The lines that were skipped, and those that were cut short.
    struct oddity {
        size_t count, first_line;
    } strays, cuts;
    bool ends_in_digit;
};

static void splitter_deinit(struct splitter *splitter)
{
    vector_deinit(&splitter->reader.cells);
    vector_deinit(&splitter->counters);
}

static void count_oddity(struct oddity *oddity, size_t line)
{
    if (!oddity->count++)
        oddity->first_line = line;
}

static bool is_header(const struct cell_reader *reader)
{
    vector_for_each (cell, &reader->cells)
        if (is_counter_heading(*cell))
            return true;
    return false;
}

static size_t find_time_column(const struct cell_reader *reader)
{
    size_t first_other = SIZE_MAX;
    for (size_t i = reader->cells.count; i-- > 0;) {
        if (strstr(reader->cells.items[i], "(PDH-"))
            return i;
        if (!is_counter_heading(reader->cells.items[i]))
            first_other = i;
    }
    return first_other;
}

// Logs that were joined have a header each, and those need not agree.
static struct error *take_header(struct splitter *splitter)
{
    struct sheet *sheet = splitter->sheet;
    const struct cell_reader *reader = &splitter->reader;
    splitter->time_column = find_time_column(reader);
    if (splitter->time_column == SIZE_MAX)
        return error_failure("line %zu names counters, but has no column of times; use the log as "
                             "PerfMon or typeperf wrote it",
                             reader->line);
    splitter->counters.count = splitter->counter_count = 0;
    CLEANUP(id_map_deinit) struct id_map seen = {0};
    for (size_t i = 0; i < reader->cells.count; i++) {
        const char *heading = reader->cells.items[i];
        uint32_t id = is_counter_heading(heading) ? string_pool_id(&sheet->paths, heading) : 0;
        if (id && id_map_get(&seen, id, 0)) {
            sheet_note(sheet, "column %zu of the log is left out, as an earlier one is also %s",
                       i + 1, heading);
            id = 0;
        } else if (id) {
            id_map_number(&seen, id, 0);
        } else if (*heading && i != splitter->time_column) {
            sheet_note(sheet, "column %zu of the log is left out, as '%.60s' is no counter's path",
                       i + 1, heading);
        }
        vector_push(&splitter->counters, id);
        splitter->counter_count += id != 0;
    }
    struct sheet_header header = {
        .time_heading = reader->cells.items[splitter->time_column],
        .counters = arena_copy(&sheet->arena, splitter->counters.items,
                               splitter->counters.count * vector_item_size(&splitter->counters)),
        .time_column = (uint32_t)splitter->time_column,
        .column_count = (uint32_t)splitter->counters.count,
    };
    splitter->header = arena_copy(&sheet->arena, &header, sizeof(header));
    return NULL;
}

static bool is_time_or_meant_as_one(const char *text)
{
    struct logged_time time;
    return isdigit((unsigned char)*text) || read_logged_time(text, DATES_MONTH_FIRST, &time);
}

// A value that was cut short would be wrong, so it is dropped.
static bool drop_cut_cell(struct splitter *splitter)
{
    struct cell_reader *reader = &splitter->reader;
    bool is_short = reader->written_count < splitter->counters.count &&
                    splitter->counters.items[reader->written_count];
    if (!reader->ends_in_quotes && !(reader->ends_file && is_short))
        return is_short;
    if (reader->cells.count == reader->written_count)
        reader->cells.count--;
    return true;
}

// Moves the cells together, over their quotes and padding.
static void pack_cells(struct splitter *splitter, struct sheet_row *row)
{
    struct cell_reader *reader = &splitter->reader;
    char *end = (char *)reader->cells.items[0];
    row->cells = end;
    for (size_t i = 0; i < reader->cells.count; i++) {
        size_t size = strlen(reader->cells.items[i]) + 1;
        end = (char *)memmove(end, reader->cells.items[i], size) + size;
    }
    row->written_count = (uint32_t)reader->cells.count;
    splitter->cell_count += splitter->counter_count;
}

static struct error *take_row(struct splitter *splitter)
{
    struct sheet *sheet = splitter->sheet;
    struct cell_reader *reader = &splitter->reader;
    size_t time_column = splitter->time_column;
    if (time_column >= reader->cells.count ||
        !is_time_or_meant_as_one(reader->cells.items[time_column])) {
        // Words alone are a remark, such as those that typeperf ends with.
        bool has_figures = false;
        for (size_t i = 1; i < reader->cells.count; i++)
            has_figures |= strpbrk(reader->cells.items[i], "0123456789") != NULL;
        if (has_figures && *reader->cells.items[0] != '#')
            count_oddity(&splitter->strays, reader->line);
        return NULL;
    }
    if (reader->cells.count > splitter->counters.count)
        return error_failure("line %zu has %zu cells, but there are %zu headings; if its numbers "
                             "have commas in them, put those in quotes",
                             reader->line, reader->cells.count, splitter->counters.count);
    if (drop_cut_cell(splitter))
        count_oddity(&splitter->cuts, reader->line);
    else if (reader->ends_file && splitter->ends_in_digit)
        sheet_note(sheet,
                   "line %zu of the log has no line ending, so its last value may be cut short",
                   reader->line);
    if (time_column >= reader->cells.count)
        return NULL;
    size_t limit = CELL_ALLOWANCE + CELLS_PER_BYTE * sheet->text.count;
    if (splitter->cell_count > limit)
        return error_failure("by line %zu it expands to more than %s values, the limit for its "
                             "size, as its lines are far shorter than its header; remove the "
                             "headings that have no values",
                             reader->line, format_count(limit).text);
    struct sheet_row row = {.header = splitter->header, .line = (uint32_t)reader->line};
    pack_cells(splitter, &row);
    vector_push(&sheet->rows, row);
    return NULL;
}

static void note_oddity(struct sheet *sheet, struct oddity oddity, const char *what)
{
    if (oddity.count == 1)
        sheet_note(sheet, "line %zu of the log %s", oddity.first_line, what);
    else if (oddity.count)
        sheet_note(sheet, "line %zu of the log, like %s more, %s", oddity.first_line,
                   format_count(oddity.count - 1).text, what);
}

struct error *sheet_split(struct sheet *sheet)
{
    CLEANUP(splitter_deinit) struct splitter splitter = {sheet, {buffer_text(&sheet->text)}};
    struct cell_reader *reader = &splitter.reader;
    splitter.ends_in_digit = sheet->text.count && isdigit(*vector_last(&sheet->text));
    if (!cell_reader_find_header(reader))
        return error_failure("no line names counters, as in \"(PDH-CSV 4.0)\",\"\\\\HOST\\Memory\\"
                             "Available Bytes\"; name a trace, or a CSV or TSV log of PerfMon or "
                             "typeperf with its first line");
    sheet->separator = reader->separator;
    while (cell_reader_next(reader))
        TRY(is_header(reader) ? take_header(&splitter) : take_row(&splitter));
    if (!sheet->rows.count)
        return error_failure("it names counters, but no line has a time and their values; log for "
                             "longer than one interval");
    note_oddity(sheet, splitter.strays, "has no time, and is left out");
    note_oddity(sheet, splitter.cuts, "is cut short, so its last values are gaps");
    return NULL;
}

const char *sheet_row_time(const struct sheet_row *row)
{
    const char *text = row->cells;
    for (uint32_t column = 0; column < row->header->time_column; column++)
        text += strlen(text) + 1;
    return text;
}

bool sheet_next_cell(const struct sheet_row *row, struct sheet_cell *cell)
{
    while (cell->next_column < row->header->column_count) {
        uint32_t column = cell->next_column++;
        if (column >= row->written_count)
            cell->text = "";
        else
            cell->text = column ? cell->text + strlen(cell->text) + 1 : row->cells;
        cell->counter = row->header->counters[column];
        if (cell->counter)
            return true;
    }
    return false;
}

void sheet_deinit(struct sheet *sheet)
{
    vector_deinit(&sheet->text);
    string_pool_deinit(&sheet->paths);
    vector_deinit(&sheet->rows);
    vector_deinit(&sheet->marks);
    vector_deinit(&sheet->notes);
    arena_deinit(&sheet->arena);
}
