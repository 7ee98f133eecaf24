#include "sql/script.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "sql/mistakes.h"
#include "sql/span_ends.h"
#include "sql/tokens.h"
#include "tables/names.h"

// Each sum makes the statement be prepared once more.
#define MAX_SPAN_SUMS 32

struct result {
    struct row_cursor rows;
    struct script *script;
    enum column_type *declared; // For each column.
};

static struct error *failure(struct script *script)
{
    return explain_mistake(script->database, script->text, script->statement_text);
}

static void end_statement(struct script *script)
{
    database_finalize(script->database, take_pointer(script->statement));
}

// Runs the statements that return no rows, and prepares the next that does. `script->statement` is
// NULL at the end.
static struct error *go_to_next_result(struct script *script)
{
    for (end_statement(script); *script->rest; end_statement(script)) {
        script->statement_text = script->rest;
        if (database_prepare(script->database, script->rest, &script->statement, &script->rest))
            return failure(script);
        if (!script->statement)
            continue;
        if (sqlite3_column_count(script->statement))
            break;
        if (sqlite3_step(script->statement) != SQLITE_DONE)
            return failure(script);
    }
    return NULL;
}

static void use_span_ends(struct script *script)
{
    AUTO_FREE char *text = text_copy(sqlite3_sql(script->statement));
    AUTO_VECTOR struct buffer changed = {0};
    size_t offset = 0;
    unsigned reads = script->database->span_start_reads;
    for (int i = 0; i < MAX_SPAN_SUMS && replace_next_span_sum(text, &offset, &changed); i++) {
        sqlite3_stmt *faster;
        if (database_prepare(script->database, buffer_text(&changed), &faster, NULL) != SQLITE_OK)
            continue;
        // The sum may have been of a subquery that hides an outer table of the same name.
        if (script->database->span_start_reads >= reads) {
            sqlite3_finalize(faster);
            continue;
        }
        reads = script->database->span_start_reads;
        sqlite3_finalize(script->statement);
        script->statement = faster;
        free(text);
        text = text_copy(buffer_text(&changed));
    }
}

// Stops at the first row of the next result, or finishes the script.
static struct error *start_next_result(struct script *script)
{
    TRY(go_to_next_result(script));
    if (!script->statement) {
        if (script->warns)
            sql_traces_add_warnings(&script->database->traces, script->answer);
        return NULL;
    }
    use_span_ends(script);
    int status = sqlite3_step(script->statement);
    script->has_early_row = status == SQLITE_ROW;
    return status == SQLITE_ROW || status == SQLITE_DONE ? NULL : failure(script);
}

static enum row_step next_row(struct row_cursor *rows)
{
    struct script *script = ((struct result *)rows)->script;
    if (!script->statement)
        return ROW_END;
    int status = rows->count             ? sqlite3_step(script->statement)
                 : script->has_early_row ? SQLITE_ROW
                                         : SQLITE_DONE;
    if (status == SQLITE_ROW && !(rows->limit && rows->count == rows->limit))
        return ROW_READY;
    rows->is_cut = status == SQLITE_ROW;
    rows->error =
        rows->is_cut || status == SQLITE_DONE ? start_next_result(script) : failure(script);
    if (rows->error)
        end_statement(script);
    return ROW_END;
}

static struct cell result_cell(struct row_cursor *rows, size_t column)
{
    const struct result *result = (struct result *)rows;
    sqlite3_value *value = sqlite3_column_value(result->script->statement, (int)column);
    return cell_of_value(result->declared[column], value_from_sqlite(value, false));
}

static void add_result(struct script *script)
{
    struct arena *arena = &script->answer->arena;
    size_t count = (size_t)sqlite3_column_count(script->statement);
    struct column *columns = arena_allocate(arena, count * sizeof(*columns));
    struct result *result = arena_allocate(arena, sizeof(*result));
    *result = (struct result){{columns, count, next_row, result_cell},
                              script,
                              arena_allocate(arena, count * sizeof(*result->declared))};
    CLEANUP(string_pool_deinit) struct string_pool taken = {0};
    for (int i = 0; i < (int)count; i++) {
        char *name = arena_copy_text(arena, sqlite3_column_name(script->statement, i) ?: "");
        columns[i] = (struct column){take_unique_name(&taken, utf8_replace_invalid(name), arena),
                                     COLUMN_ANY};
        result->declared[i] = sql_type_named(sqlite3_column_decltype(script->statement, i));
    }
    size_t number = script->answer->tables.count + 1;
    answer_add_stream(script->answer,
                      number == 1 ? "result" : arena_format(arena, "result_%zu", number),
                      &result->rows);
}

static struct error *add_results(struct script *script)
{
    for (;;) {
        TRY(go_to_next_result(script));
        if (!script->statement)
            return NULL;
        add_result(script);
    }
}

static bool names_outer_join(const char *text)
{
    for (struct token token; (token = next_token(&text)).size;)
        if (token_is(token, "LEFT") || token_is(token, "RIGHT") || token_is(token, "FULL"))
            return true;
    return false;
}

struct error *script_prepare(struct script *script)
{
    script->database->traces.has_outer_join |= names_outer_join(script->text);
    // A statement can be checked only once the views before it exist, so they are created in a
    // transaction that is rolled back.
    script->rest = script->text;
    database_run_own(script->database, "BEGIN");
    struct error *err = add_results(script);
    end_statement(script);
    database_run_own(script->database, "ROLLBACK");
    return err;
}

struct error *script_start(struct script *script)
{
    script->rest = script->text;
    return start_next_result(script);
}

void script_deinit(struct script *script)
{
    if (script->database)
        end_statement(script);
}
