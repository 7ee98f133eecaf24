#include "table/table.h"

#include "base/numbers.h"
#include "base/text.h"

void answer_deinit(struct answer *answer)
{
    vector_for_each (table, &answer->tables) {
        vector_deinit(&(*table)->columns);
        vector_deinit(&(*table)->cells);
        row_cursor_destroyp(&(*table)->stream);
    }
    vector_deinit(&answer->tables);
    vector_deinit(&answer->headlines);
    vector_deinit(&answer->warnings);
    vector_deinit(&answer->input_warnings);
    arena_deinit(&answer->arena);
}

struct table *answer_add_table(struct answer *answer, const char *name)
{
    struct table *table = arena_allocate(&answer->arena, sizeof(*table));
    table->name = name;
    table->arena = &answer->arena;
    table->omitted_hint = "--top 0 shows all";
    vector_push(&answer->tables, table);
    answer->main_table = table;
    return table;
}

struct table *answer_add_stream(struct answer *answer, const char *name, struct row_cursor *rows)
{
    struct table *table = answer_add_table(answer, name);
    table->stream = rows;
    for (size_t i = 0; i < rows->column_count; i++)
        vector_push(&table->columns, rows->columns[i]);
    return table;
}

struct error *answer_take_error(const struct answer *answer)
{
    vector_for_each (table, &answer->tables)
        if ((*table)->stream)
            TRY(take_pointer((*table)->stream->error));
    return NULL;
}

void answer_headline(struct answer *answer, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    vector_push(&answer->headlines, arena_copy_text(&answer->arena, text));
}

void answer_warn(struct answer *answer, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    vector_push(&answer->warnings, arena_copy_text(&answer->arena, text));
}

void answer_warn_of_input(struct answer *answer, const char *path, const char *text)
{
    vector_for_each (known, &answer->input_warnings) {
        if (text_equal(known->text, text)) {
            answer->warnings.items[known->index] = arena_format(
                &answer->arena, "%s and %zu more: %s", known->first_path, known->count++, text);
            return;
        }
    }
    vector_push(&answer->input_warnings,
                {arena_copy_text(&answer->arena, text), path, answer->warnings.count, 1});
    answer_warn(answer, "%s: %s", path, text);
}

int table_find_column(const struct table *table, const char *name)
{
    return row_cursor_find_column(table_rows(table, &(struct table_cursor){0}), name);
}

size_t table_row_count(const struct table *table)
{
    return table->columns.count ? table->cells.count / table->columns.count : 0;
}

void table_truncate(struct table *table, uint64_t limit)
{
    size_t rows = table_row_count(table);
    if (table->stream)
        table->stream->limit = limit;
    if (!limit || rows <= limit)
        return;
    table->omitted_rows += rows - limit;
    table->cells.count = (size_t)limit * table->columns.count;
}

static enum row_step next_in_memory(struct row_cursor *rows)
{
    const struct table *table = ((struct table_cursor *)rows)->table;
    return rows->count < table_row_count(table) ? ROW_READY : ROW_END;
}

static struct cell cell_in_memory(struct row_cursor *rows, size_t column)
{
    const struct table *table = ((struct table_cursor *)rows)->table;
    return table_row(table, (size_t)rows->count - 1)[column];
}

struct row_cursor *table_rows(const struct table *table, struct table_cursor *room)
{
    *room = (struct table_cursor){
        {table->columns.items, table->columns.count, next_in_memory, cell_in_memory}, table};
    return table->stream ?: &room->rows;
}

struct table *table_blank_row(struct table *table)
{
    table->is_blank = true;
    return table;
}

void table_end_row(struct table *table)
{
    if (table->filled != table->columns.count)
        abort();
    if (table->is_blank)
        table->cells.count -= table->filled;
    table->filled = 0;
    table->is_named = true;
    table->is_blank = false;
}

static inline void put(struct table *table, const char *name, enum column_type type, unsigned flags,
                       struct cell cell)
{
    if (!table->is_named)
        vector_push(&table->columns, {name, type, flags});
    vector_push(&table->cells, cell);
    table->filled++;
}

void table_put(struct table *table, struct column column, struct cell cell)
{
    put(table, column.name, column.type, column.flags, cell);
    table_heading(table, column.heading);
}

void table_text(struct table *table, const char *name, unsigned flags, const char *text)
{
    put(table, name, COLUMN_TEXT, flags, text_cell(text));
}

void table_text_copy(struct table *table, const char *name, unsigned flags, const char *text)
{
    table_text(table, name, flags, text ? arena_copy_text(table->arena, text) : NULL);
}

void table_boolean(struct table *table, const char *name, unsigned flags, bool value)
{
    put(table, name, COLUMN_BOOLEAN, flags, unsigned_cell(value));
}

void table_address(struct table *table, const char *name, unsigned flags, uint64_t value)
{
    put(table, name, COLUMN_ADDRESS, flags, unsigned_cell(value));
}

void table_count(struct table *table, const char *name, unsigned flags, uint64_t value)
{
    put(table, name, COLUMN_COUNT, flags, unsigned_cell(value));
}

void table_count_if(struct table *table, const char *name, unsigned flags, bool known,
                    uint64_t value)
{
    put(table, name, COLUMN_COUNT, flags, cell_if(known, unsigned_cell(value)));
}

void table_id(struct table *table, const char *name, unsigned flags, uint64_t value)
{
    put(table, name, COLUMN_ID, flags, unsigned_cell(value));
}

void table_id_if(struct table *table, const char *name, unsigned flags, bool known, uint64_t value)
{
    put(table, name, COLUMN_ID, flags, cell_if(known, unsigned_cell(value)));
}

void table_real(struct table *table, const char *name, unsigned flags, double value)
{
    put(table, name, COLUMN_REAL, flags, real_cell(value));
}

void table_real_if(struct table *table, const char *name, unsigned flags, bool known, double value)
{
    put(table, name, COLUMN_REAL, flags, cell_if(known, real_cell(value)));
}

void table_percent(struct table *table, const char *name, unsigned flags, double value)
{
    put(table, name, COLUMN_PERCENT, flags, real_cell(value));
}

void table_percent_if(struct table *table, const char *name, unsigned flags, bool known,
                      double value)
{
    put(table, name, COLUMN_PERCENT, flags, cell_if(known, real_cell(value)));
}

void table_ms(struct table *table, const char *name, unsigned flags, uint64_t ns)
{
    put(table, name, COLUMN_REAL, flags, real_cell(milliseconds(ns)));
}

void table_ms_if(struct table *table, const char *name, unsigned flags, bool known, uint64_t ns)
{
    put(table, name, COLUMN_REAL, flags, cell_if(known, real_cell(milliseconds(ns))));
}

void table_heading(struct table *table, const char *heading)
{
    if (!table->is_named)
        vector_last(&table->columns)->heading = heading;
}

const char *table_name(struct table *table, const char *format, ...)
{
    if (table->is_named)
        return NULL;
    AUTO_FREE char *text = text_format_variadic(format);
    return arena_copy_text(table->arena, text);
}

void table_append_column(struct table *table, struct column column, const struct cell *cells)
{
    size_t rows = table_row_count(table), width = table->columns.count;
    vector_push(&table->columns, column);
    if (rows)
        vector_slot(&table->cells, rows * (width + 1) - 1);
    for (size_t row = rows; row-- > 0;) {
        struct cell *moved = table->cells.items + row * (width + 1);
        memmove(moved, table->cells.items + row * width, width * sizeof(*moved));
        moved[width] = cells[row];
    }
}
