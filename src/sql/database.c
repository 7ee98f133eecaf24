#include "sql/database.h"

#include "sql/percentile.h"
#include "sql/span_ends.h"

// These two functions make SQLite run a file, or an address, as code.
#define UNSAFE_FUNCTIONS "load_extension fts3_tokenizer"
#define HARMLESS_PRAGMAS "table_info table_xinfo function_list"
// Creating a view writes to these tables. SQLite lets no statement write to them directly.
#define SCHEMA_TABLES "sqlite_master sqlite_temp_master"

#define STEPS_BETWEEN_CHECKS 10000

static bool only_reads(int action, const char *subject, const char *detail)
{
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
    case SQLITE_CREATE_VIEW:
    case SQLITE_CREATE_TEMP_VIEW:
    case SQLITE_DROP_VIEW:
    case SQLITE_DROP_TEMP_VIEW:
        return true;
    case SQLITE_FUNCTION:
        return !text_is_among(detail, UNSAFE_FUNCTIONS);
    case SQLITE_PRAGMA:
        return text_is_among(subject, HARMLESS_PRAGMAS);
    case SQLITE_INSERT:
    case SQLITE_UPDATE:
    case SQLITE_DELETE:
        return text_is_among(subject, SCHEMA_TABLES);
    default:
        return false;
    }
}

static int authorize(void *context, int action, const char *subject, const char *detail,
                     const char *schema, const char *view)
{
    struct database *database = context;
    if (action == SQLITE_FUNCTION && text_is_among(detail, STACK_FUNCTION_NAMES))
        database->traces.needs.reads_stacks = true;
    if (action == SQLITE_READ && text_is_among(subject, SPAN_TABLES))
        database->span_start_reads += text_equal(detail, SPAN_START);
    // Dropping a view also asks to delete its rows, of which it has none.
    bool ends_drop = action == SQLITE_DELETE && database->drops_view;
    database->drops_view = action == SQLITE_DROP_VIEW || action == SQLITE_DROP_TEMP_VIEW;
    if (database->is_trusted || ends_drop || only_reads(action, subject, detail))
        return SQLITE_OK;
    database->has_refused = true;
    return SQLITE_DENY;
}

static int is_cancelled(void *database)
{
    return ((struct database *)database)->traces.is_cancelled;
}

struct error *database_open(struct database *database)
{
    TRY(sqlite_open(&database->connection));
    sqlite3 *connection = database->connection;
    sqlite3_set_authorizer(connection, authorize, database);
    // Unlike sqlite3_interrupt, this also heeds a request that came before the statement started.
    sqlite3_progress_handler(connection, STEPS_BETWEEN_CHECKS, is_cancelled, database);
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, true, NULL);
    // Otherwise a mistyped "name" is taken for a string, and gives a wrong answer.
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, false, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DDL, false, NULL);

    add_unsigned_collation(connection);
    add_percentile_function(connection);
    stack_functions_init(&database->stack_functions, connection, &database->traces);
    sql_schema_init(&database->schema, &database->traces);
    virtual_tables_init(&database->tables, connection, &database->schema);
    vector_for_each (table, &database->schema.tables)
        if (sql_table_takes_stack(table))
            database->frames.table = table;
    return NULL;
}

struct error *database_load(struct database *database, const struct filter *filter)
{
    sample_filter_attach(&database->tables.filter, &database->traces.needs.samples);
    return sql_traces_load(&database->traces, filter);
}

void database_deinit(struct database *database)
{
    if (database->connection)
        sqlite3_close(database->connection);
    stack_functions_deinit(&database->stack_functions);
    virtual_tables_deinit(&database->tables);
    sql_schema_deinit(&database->schema);
    sql_traces_deinit(&database->traces);
}

static int prepare(struct database *database, bool names_stack, const char *text,
                   sqlite3_stmt **ret, const char **ret_rest)
{
    if (database->frames.names_argument != names_stack) {
        database->frames.names_argument = names_stack;
        add_frames_table(database->connection, &database->frames);
    }
    database->has_refused = false;
    database->span_start_reads = 0;
    return sqlite3_prepare_v2(database->connection, text, -1, ret, ret_rest);
}

int database_prepare(struct database *database, const char *text, sqlite3_stmt **ret,
                     const char **ret_rest)
{
    int status = prepare(database, true, text, ret, ret_rest);
    if (status != SQLITE_OK && text_equal(sqlite3_errmsg(database->connection),
                                          "ambiguous column name: " STACK_COLUMN_NAME))
        status = prepare(database, false, text, ret, ret_rest);
    return status;
}

void database_finalize(struct database *database, sqlite3_stmt *statement)
{
    sqlite3_finalize(statement);
    virtual_tables_forget_plans(&database->tables);
    stack_functions_forget(&database->stack_functions);
}

void database_run_own(struct database *database, const char *text)
{
    database->is_trusted = true;
    sqlite3_exec(database->connection, text, NULL, NULL, NULL);
    database->is_trusted = false;
}
