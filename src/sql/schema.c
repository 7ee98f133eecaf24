#include "sql/schema.h"

#include "sql/span_ends.h"
#include "tables/names.h"
#include "tables/scan.h"

// SQLite allows 2,000 columns in a table.
#define MAX_COLUMNS_OF_TABLE 1990

// Numbers the names of tables, or of a table's columns, across traces.
struct name_merger {
    struct string_pool originals, taken;
    struct id_map numbers; // By original name, and its earlier occurrences in the trace.

    struct string_pool seen; // `seen` and `repeats` cover the current trace.
    struct id_vector repeats;
};

static void start_next_trace(struct name_merger *merger)
{
    string_pool_deinit(&merger->seen);
    merger->seen = (struct string_pool){0};
    vector_deinit(&merger->repeats);
}

static void name_merger_deinit(struct name_merger *merger)
{
    start_next_trace(merger);
    string_pool_deinit(&merger->originals);
    string_pool_deinit(&merger->taken);
    id_map_deinit(&merger->numbers);
}

// Returns the name's index, and its merged name if it is new. A suffix such as #2 separates
// duplicates within one trace only, so it is ignored in matching across traces.
static size_t merge_name(struct name_merger *merger, const char *name, struct arena *arena,
                         const char **ret_new_name)
{
    AUTO_FREE char *original = text_copy(name);
    char *mark = strrchr(original, '#');
    if (mark && mark[1] && !mark[1 + strspn(mark + 1, "0123456789")]) {
        *mark = '\0';
        *mark = name_is_taken(&merger->seen, original) ? '\0' : '#';
    }
    take_unique_name(&merger->seen, name, arena);
    uint32_t id = string_pool_id(&merger->originals, original);
    size_t known = merger->numbers.count;
    size_t index = id_map_number(&merger->numbers, id, (*vector_slot(&merger->repeats, id))++) - 1;
    *ret_new_name = index == known ? take_unique_name(&merger->taken, name, arena) : NULL;
    return index;
}

static size_t merge_column(struct sql_table *table, struct name_merger *names, struct column column,
                           struct arena *arena)
{
    column.flags = 0;
    size_t index = merge_name(names, column.name, arena, &column.name);
    if (column.name && index < MAX_COLUMNS_OF_TABLE)
        vector_push(&table->columns, column);
    else if (index < table->columns.count && table->columns.items[index].type != column.type)
        table->columns.items[index].type = COLUMN_ANY;
    return index;
}

static void merge_columns(struct sql_table *table, struct arena *arena)
{
    static const struct column trace = DESCRIBED(
        TRACE_COLUMN_NAME, COLUMN_TEXT, "The trace that the row is from, as it was named.");
    CLEANUP(name_merger_deinit) struct name_merger names = {0};
    bool has_several = table->traces->all.count > 1;
    table->trace_column = has_several ? (int)merge_column(table, &names, trace, arena) : -1;
    vector_for_each (part, &table->parts) {
        for (unsigned i = 0; i < part->definition->column_count; i++) {
            size_t index = merge_column(table, &names, part->definition->columns[i], arena);
            *vector_slot(&part->columns, index) = i + 1;
        }
        start_next_trace(&names);
    }
    const struct row_cursor all = {table->columns.items, table->columns.count};
    const char *time = table->parts.items->definition->time_column;
    table->time_column = time ? row_cursor_find_column(&all, time) : -1;
    table->stack_column = row_cursor_find_column(&all, STACK_COLUMN_NAME);
}

static void add_span_sum(struct sql_table *table)
{
    if (!text_is_among(table->name, SPAN_TABLES))
        return;
    const struct row_cursor all = {table->columns.items, table->columns.count};
    int end = row_cursor_find_column(&all, SPAN_END);
    vector_for_each (part, &table->parts) {
        unsigned own = part->columns.items[end];
        *vector_slot(&part->columns, table->columns.count) = own;
    }
    vector_push(&table->columns, {SPAN_SUM, COLUMN_COUNT, COLUMN_HIDDEN});
}

void sql_schema_init(struct sql_schema *schema, struct sql_traces *traces)
{
    *schema = (struct sql_schema){0};
    CLEANUP(name_merger_deinit) struct name_merger names = {0};
    for (size_t trace = 0; trace < traces->all.count; trace++) {
        vector_for_each (definition, &traces->all.items[trace].catalog.tables) {
            const char *name;
            size_t index = merge_name(&names, (*definition)->name, &schema->arena, &name);
            if (name)
                vector_push(&schema->tables, {name, (*definition)->description, traces});
            vector_push(&schema->tables.items[index].parts, {trace, *definition});
        }
        start_next_trace(&names);
    }
    vector_for_each (table, &schema->tables) {
        merge_columns(table, &schema->arena);
        add_span_sum(table);
    }
}

void sql_schema_deinit(struct sql_schema *schema)
{
    vector_for_each (table, &schema->tables) {
        vector_for_each (part, &table->parts)
            vector_deinit(&part->columns);
        vector_deinit(&table->parts);
        vector_deinit(&table->columns);
    }
    vector_deinit(&schema->tables);
    arena_deinit(&schema->arena);
}
