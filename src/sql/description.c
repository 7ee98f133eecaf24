#include "sql/description.h"

#include "sql/values.h"

static const char *const functions[][2] = {
    {"folded(stack_id)", "The stack's functions from its root, with semicolons between."},
    {"on_stack(stack_id, PATTERN)",
     "Whether a function on the stack has that name, or matches a pattern such as 'pg_*'."},
    {"percentile(value, P)", "The percentile of a group by nearest rank, with P from 0 to 100."},
};

static void put_column(struct table *table, const struct column *column)
{
    table_text(table, "column", 0, column->name);
    table_text(table, "type", 0, column->type == COLUMN_ANY ? "ANY" : sql_type_name(column->type));
    table_text(table, "description", 0, column->description);
    table_end_row(table);
}

static void put_described(struct table *table, const char *kind, const char *name,
                          const char *description)
{
    table_text(table, kind, 0, name);
    table_text(table, "description", 0, description);
    table_end_row(table);
}

static bool is_event_kind(const struct sql_table *table)
{
    return strchr(table->name, ':');
}

// The tables of events would repeat most of their columns hundreds of times.
static bool is_said_already(const struct sql_table *table, const struct column *column)
{
    const struct row_cursor events = {event_table.columns, event_table.column_count};
    int index = is_event_kind(table) ? row_cursor_find_column(&events, column->name) : -1;
    return (index >= 0 && event_table.columns[index].description == column->description) ||
           (is_event_kind(table) && column - table->columns.items == table->trace_column);
}

static void add_section(const struct sql_table *described, struct answer *answer)
{
    struct table *table = answer_add_table(answer, described->name);
    table->title =
        is_event_kind(described)
            ? arena_format(&answer->arena, "\"%s\": %s It has those of %s too.", described->name,
                           described->description, event_table.name)
            : arena_format(&answer->arena, "%s: %s", described->name, described->description);
    put_column(table_blank_row(table), &(struct column){0});
    vector_for_each (column, &described->columns)
        if (!(column->flags & COLUMN_HIDDEN) && !is_said_already(described, column))
            put_column(table, column);
}

void add_schema_tables(const struct sql_schema *schema, bool is_for_people, struct answer *answer)
{
    struct table *columns = answer_add_table(answer, "schema");
    struct table *tables = answer_add_table(answer, "tables");
    columns->hidden = tables->hidden = is_for_people;
    vector_for_each (table, &schema->tables) {
        put_described(tables, "table", table->name, table->description);
        vector_for_each (column, &table->columns) {
            if (column->flags & COLUMN_HIDDEN)
                continue;
            table_text(columns, "table", 0, table->name);
            put_column(columns, column);
        }
        if (is_for_people)
            add_section(table, answer);
    }
    struct table *calls = answer_add_table(answer, "functions");
    for (size_t i = 0; i < ARRAY_COUNT(functions); i++)
        put_described(calls, "function", functions[i][0], functions[i][1]);
    answer->main_table = columns;
}
