#include "sql/virtual_table.h"

#include "base/memory.h"
#include "sql/search.h"

struct table_module {
    struct virtual_tables *all;
    const struct sql_table *table;
};

struct virtual_table {
    sqlite3_vtab base;
    struct table_module module;
};

struct virtual_cursor {
    sqlite3_vtab_cursor base;
    struct search search;
};

static struct table_module *module_of(sqlite3_vtab *table)
{
    return &((struct virtual_table *)table)->module;
}

static struct search *search_of(sqlite3_vtab_cursor *cursor)
{
    return &((struct virtual_cursor *)cursor)->search;
}

int declare_virtual_table(sqlite3 *connection, const struct sql_table *table, const char *more)
{
    const struct column *columns = table->columns.items;
    sqlite3_str *text = sqlite3_str_new(connection);
    for (size_t i = 0; i < table->columns.count; i++) {
        enum column_type type = columns[i].type;
        sqlite3_str_appendf(text, "%s\"%w\" %s", i ? ", " : "CREATE TABLE x(", columns[i].name,
                            sql_type_name(type));
        if (columns[i].flags & COLUMN_HIDDEN)
            sqlite3_str_appendall(text, " HIDDEN");
        if (type == COLUMN_COUNT || type == COLUMN_ID)
            sqlite3_str_appendall(text, " COLLATE " UNSIGNED_COLLATION);
    }
    sqlite3_str_appendf(text, "%s)", more);
    char *declaration = sqlite3_str_finish(text);
    int status = declaration ? sqlite3_declare_vtab(connection, declaration) : SQLITE_NOMEM;
    sqlite3_free(declaration);
    return status;
}

static int connect_table(sqlite3 *connection, void *context, int count,
                         const char *const *arguments, sqlite3_vtab **ret, char **message)
{
    const struct table_module *module = context;
    int status = declare_virtual_table(connection, module->table, "");
    if (status != SQLITE_OK)
        return status;
    struct virtual_table *table = allocate(1, sizeof(*table));
    table->module = *module;
    *ret = &table->base;
    return SQLITE_OK;
}

int disconnect_virtual_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int make_plan(sqlite3_vtab *table, sqlite3_index_info *request)
{
    struct table_module *module = module_of(table);
    request->idxNum = (int)module->all->plans.count;
    struct plan *plan = plan_create(module->table, request);
    vector_push(&module->all->plans, plan);
    sample_filter_add_use(&module->all->filter, module->table, &plan->tests, request);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **ret)
{
    struct virtual_cursor *cursor = allocate(1, sizeof(*cursor));
    search_init(&cursor->search, module_of(table)->table);
    *ret = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    search_deinit(search_of(cursor));
    free(cursor);
    return SQLITE_OK;
}

static int start_search(sqlite3_vtab_cursor *cursor, int plan, const char *unused, int count,
                        sqlite3_value **arguments)
{
    return sqlite_fail(cursor->pVtab,
                       search_start(search_of(cursor),
                                    module_of(cursor->pVtab)->all->plans.items[plan], arguments));
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
    return sqlite_fail(cursor->pVtab, search_next(search_of(cursor)));
}

static int has_ended(sqlite3_vtab_cursor *cursor)
{
    return search_of(cursor)->has_ended;
}

static int give_value(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
    value_to_sqlite(context, search_value(search_of(cursor), (size_t)column));
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *ret)
{
    uint64_t id = 0;
    int status = sqlite_fail(cursor->pVtab, search_row_id(search_of(cursor), &id));
    *ret = (sqlite3_int64)id;
    return status;
}

void virtual_tables_init(struct virtual_tables *tables, sqlite3 *connection,
                         const struct sql_schema *schema)
{
    // Without xCreate, a module is a table of its own name.
    static const sqlite3_module methods = {
        .xConnect = connect_table,
        .xBestIndex = make_plan,
        .xDisconnect = disconnect_virtual_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_search,
        .xNext = next_row,
        .xEof = has_ended,
        .xColumn = give_value,
        .xRowid = give_row_id,
    };
    *tables = (struct virtual_tables){0};
    vector_for_each (table, &schema->tables)
        if (!sql_table_takes_stack(table))
            vector_push(&tables->modules, {tables, table});
    vector_for_each (module, &tables->modules)
        sqlite3_create_module(connection, module->table->name, &methods, module);
}

void virtual_tables_forget_plans(struct virtual_tables *tables)
{
    while (tables->plans.count)
        plan_destroy(tables->plans.items[--tables->plans.count]);
}

void virtual_tables_deinit(struct virtual_tables *tables)
{
    virtual_tables_forget_plans(tables);
    sample_filter_deinit(&tables->filter);
    vector_deinit(&tables->plans);
    vector_deinit(&tables->modules);
}
