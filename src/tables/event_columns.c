#include "tables/event_columns.h"

#include "tables/events.h"
#include "tables/names.h"

// SQLite allows a table 2,000 columns. The column `fields` has the rest.
#define MAX_FIELD_COLUMNS 1900
#define FIELD_PREFIX "fields."

struct builder {
    struct arena *arena;
    struct string_pool field_names;
    struct id_map numbers; // By field name, and how many of that name came before.
    VECTOR(struct field_column) fields;
    VECTOR(struct column) columns; // Of the fields.
};

static void builder_deinit(struct builder *builder)
{
    string_pool_deinit(&builder->field_names);
    id_map_deinit(&builder->numbers);
    vector_deinit(&builder->fields);
    vector_deinit(&builder->columns);
}

static void add_field(struct builder *builder, struct field_column field, const char *name,
                      enum column_type type)
{
    uint32_t number = id_map_number(&builder->numbers, string_pool_id(&builder->field_names, name),
                                    field.earlier);
    if (number > MAX_FIELD_COLUMNS)
        return;
    if (number > builder->fields.count) {
        vector_push(&builder->fields, field);
        vector_push(
            &builder->columns,
            DESCRIBED(name, type, arena_format(builder->arena, "The field %s.", field.name)));
    } else if (builder->columns.items[number - 1].type != type) {
        builder->columns.items[number - 1].type = COLUMN_ANY;
    }
}

// Gives each column a name of its own.
static void name_columns(struct column *columns, size_t count, struct arena *arena)
{
    CLEANUP(string_pool_deinit) struct string_pool fixed = {0}, taken = {0};
    // A query of several traces adds a column named `trace`.
    take_unique_name(&fixed, "trace", arena);
    for (size_t i = 0; i < EVENT_OPCODE; i++)
        take_unique_name(&fixed, columns[i].name, arena);
    for (size_t i = EVENT_FIRST_FIELD; i < count; i++) {
        const char *name = columns[i].name;
        if (!*name || name_is_taken(&fixed, name))
            name = arena_format(arena, FIELD_PREFIX "%s", name);
        columns[i].name = take_unique_name(&taken, name, arena);
    }
    for (size_t i = EVENT_OPCODE; i < EVENT_FIRST_FIELD; i++)
        if (name_is_taken(&taken, columns[i].name))
            columns[i].name =
                take_unique_name(&taken, arena_format(arena, "event.%s", columns[i].name), arena);
}

static struct field_table *finish(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    size_t count = EVENT_FIRST_FIELD + builder->fields.count;
    struct column *columns = arena_allocate(arena, count * sizeof(*columns));
    struct field_column *fields = arena_allocate(arena, count * sizeof(*fields));
    memcpy(columns, event_table.columns, EVENT_FIRST_FIELD * sizeof(*columns));
    for (size_t i = 0; i < builder->fields.count; i++) {
        columns[EVENT_FIRST_FIELD + i] = builder->columns.items[i];
        fields[i] = builder->fields.items[i];
    }
    struct field_table *table = arena_allocate(arena, sizeof(*table));
    *table = (struct field_table){event_table, .fields = fields};
    table->table.columns = columns;
    table->table.column_count = count;
    return table;
}

const struct table_definition *event_table_of_kind(const char *name, const struct model *model,
                                                   const struct id_vector *types,
                                                   struct arena *arena)
{
    CLEANUP(builder_deinit) struct builder builder = {arena};
    vector_for_each (id, types) {
        const struct event_type *type = &model->event_types.by_id.items[*id];
        for (unsigned i = 0; i < type->field_count; i++) {
            struct field_column field = {type->fields[i].name};
            for (unsigned earlier = 0; earlier < i; earlier++)
                field.earlier += text_equal(type->fields[earlier].name, field.name);
            // The fixed column duration_ns already holds this field.
            if ((int)i != event_type_duration_field(type) || !text_equal(field.name, "duration_ns"))
                add_field(&builder, field, field.name, column_type_of_field(&type->fields[i]));
        }
    }
    struct field_table *table = finish(&builder);
    name_columns((struct column *)table->table.columns, table->table.column_count, arena);
    table->provider = model->event_types.by_id.items[types->items[0]].provider;
    table->event = model->event_types.by_id.items[types->items[0]].name;
    table->table.name = name;
    table->table.description = "The events of that name, with a column for each field.";
    return &table->table;
}

const char *field_name_of_column(const char *name)
{
    return name + (text_starts_with(name, FIELD_PREFIX) ? strlen(FIELD_PREFIX) : 0);
}

// Returns false if no event type that the filter allows has the field.
static bool add_named_field(struct builder *builder, const struct event_types *types,
                            const struct event_filter *filter, const char *name)
{
    struct field_column field = {field_name_of_column(name)};
    bool is_found = false;
    vector_for_each (type, &types->by_id) {
        int index = event_type_find_field(type, field.name);
        if (index >= 0 && event_filter_allows_type(filter, type)) {
            add_field(builder, field, name, column_type_of_field(&type->fields[index]));
            is_found = true;
        }
    }
    return is_found;
}

const struct table_definition *event_table_with_fields(const struct model *model,
                                                       const struct event_filter *filter,
                                                       const struct text_vector *names,
                                                       struct arena *arena)
{
    CLEANUP(builder_deinit) struct builder builder = {arena};
    const struct row_cursor fixed = {event_table.columns, event_table.column_count};
    vector_for_each (name, names) {
        int column = row_cursor_find_column(&fixed, *name);
        if ((column >= 0 && column < EVENT_OPCODE) ||
            add_named_field(&builder, &model->event_types, filter, *name) || column >= 0)
            continue;
        // If only filtered-out events have the field, add it anyway: the filter is the likelier
        // mistake, and gets the warning.
        if (model->is_live)
            add_field(&builder, (struct field_column){field_name_of_column(*name)}, *name,
                      COLUMN_ANY);
        else
            add_named_field(&builder, &model->event_types, &(struct event_filter){0}, *name);
    }
    return &finish(&builder)->table;
}
