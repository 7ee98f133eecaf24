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

static void put_weight(const struct source_column *column, struct weight weight, bool with_amount,
                       struct table *table)
{
    const char *name = column->source->name, *mark = column->status == STATUS_ESTIMATE ? "~" : "";
    bool is_timer = column->source->is_timer, counted = column->status != STATUS_NOT_COUNTED;
    unsigned flags = counted ? COLUMN_SPARSE : COLUMN_HIDDEN;
    unsigned of_amount = with_amount ? flags : COLUMN_HIDDEN;
    table_percent_if(table, table_name(table, "%s percent", name), flags, counted,
                     percent_of(weight.value, column->total.value));
    table_heading(table, table_name(table, "%s%s", mark, name));
    table_count_if(table, table_name(table, "%s samples", name), COLUMN_HIDDEN, counted,
                   weight.samples);
    if (is_timer)
        table_ms_if(table, table_name(table, "%s ms", name), of_amount, counted, weight.value);
    else
        table_count_if(table, table_name(table, "%s value", name), of_amount, counted,
                       weight.value);
    table_heading(table, table_name(table, "%s%s", mark, is_timer ? "ms" : "events"));
}

void source_columns_put(const struct source_columns *columns, const struct weight *row,
                        struct table *table)
{
    if (!table->is_named)
        vector_for_each (column, &table->columns)
            if (column->type == COLUMN_COUNT || column->type == COLUMN_REAL ||
                column->type == COLUMN_PERCENT)
                column->flags |= COLUMN_HIDDEN;
    size_t shown = 0;
    vector_for_each (column, columns)
        shown += column->status != STATUS_NOT_COUNTED;
    vector_for_each (column, columns)
        put_weight(column, row ? *row++ : (struct weight){0}, shown <= MAX_SOURCES_WITH_AMOUNTS,
                   table);
}
