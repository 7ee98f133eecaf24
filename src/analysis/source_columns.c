#include "analysis/source_columns.h"

// With more sources than this, text has room only for their percentages.
#define MAX_SOURCES_WITH_AMOUNTS 3

void source_columns_init(struct source_columns *columns, const struct selection *selection)
{
    const struct model *model = selection->model;
    *columns = (struct source_columns){0};
    uint32_t id = selection->source ?: model->sources.count > 1;
    do
        vector_push(columns, {&model->sources.items[id], source_status_of(model, id)});
    while (selection_spans_sources(selection) && ++id < model->sources.count);
    vector_for_each (sample, &selection->samples)
        weight_add(&columns->items[source_column_of(selection, *sample)].total,
                   sample_weight(model, *sample));
}

void source_columns_deinit(struct source_columns *columns)
{
    vector_deinit(columns);
}

double source_columns_top_percent(const struct source_columns *columns, const struct weight *row)
{
    double top = 0;
    for (size_t i = 0; i < columns->count; i++)
        top = maximum(top, percent_of(row[i].value, columns->items[i].total.value));
    return top;
}

static void add_columns(const struct source_column *column, bool with_amount, struct table *table,
                        struct arena *arena)
{
    const char *name = column->source->name, *mark = column->status == STATUS_ESTIMATE ? "~" : "";
    bool is_timer = column->source->is_timer, counted = column->status != STATUS_NOT_COUNTED;
    unsigned flags = counted ? COLUMN_SPARSE : COLUMN_HIDDEN;
    vector_push(&table->columns, {arena_format(arena, "%s percent", name), COLUMN_PERCENT, flags,
                                  arena_format(arena, "%s%s", mark, name)});
    table_add_column(table, arena_format(arena, "%s samples", name), COLUMN_COUNT, COLUMN_HIDDEN);
    vector_push(&table->columns,
                {arena_format(arena, "%s %s", name, is_timer ? "ms" : "value"),
                 is_timer ? COLUMN_REAL : COLUMN_COUNT, with_amount ? flags : COLUMN_HIDDEN,
                 arena_format(arena, "%s%s", mark, is_timer ? "ms" : "events")});
}

static void put_weight(const struct source_column *column, struct weight weight,
                       struct table *table)
{
    if (column->status == STATUS_NOT_COUNTED) {
        table_put_nulls(table, COLUMNS_PER_SOURCE);
        return;
    }
    table_put_real(table, percent_of(weight.value, column->total.value));
    table_put_integer(table, weight.samples);
    if (column->source->is_timer)
        table_put_real(table, milliseconds(weight.value));
    else
        table_put_integer(table, weight.value);
}

void source_columns_add(const struct source_columns *columns, struct table *table,
                        struct arena *arena)
{
    vector_for_each (column, &table->columns)
        if (column->type == COLUMN_COUNT || column->type == COLUMN_REAL ||
            column->type == COLUMN_PERCENT)
            column->flags |= COLUMN_HIDDEN;
    size_t shown = 0;
    vector_for_each (column, columns)
        shown += column->status != STATUS_NOT_COUNTED;
    vector_for_each (column, columns)
        add_columns(column, shown <= MAX_SOURCES_WITH_AMOUNTS, table, arena);
}

void source_columns_put(const struct source_columns *columns, const struct weight *row,
                        struct table *table)
{
    vector_for_each (column, columns)
        put_weight(column, *row++, table);
}

void source_columns_append(const struct source_columns *columns, const struct weight *rows,
                           struct table *table, struct arena *arena)
{
    size_t row_count = table_row_count(table), width = table->columns.count;
    source_columns_add(columns, table, arena);
    AUTO_FREE struct cell *own = table->cells.items;
    memset(&table->cells, 0, sizeof(table->cells));
    for (size_t row = 0; row < row_count; row++) {
        for (size_t i = 0; i < width; i++)
            vector_push(&table->cells, own[row * width + i]);
        source_columns_put(columns, rows + row * columns->count, table);
    }
}
