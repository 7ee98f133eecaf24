#include "sql/mistakes.h"

#include <ctype.h>

#include "base/suggest.h"
#include "sql/tokens.h"

#define EXCERPT_SIZE 30
#define SEE_SCHEMA "kerntide query --schema lists the tables and their columns"

struct mistake {
    struct database *database;
    const char *message, *statement;
    const char *place; // In the statement, or NULL.
    struct text_vector names;
    struct arena arena;
};

static const char *find_word(const char *text, const char *word)
{
    for (const char *found = text; *word && (found = strcasestr(found, word)); found++)
        if ((found == text || !is_word_character(found[-1])) &&
            !is_word_character(found[strlen(word)]))
            return found;
    return NULL;
}

// The rest of the message if it begins with `start`, or else NULL.
static const char *subject_after(struct mistake *mistake, const char *start)
{
    if (!text_starts_with(mistake->message, start))
        return NULL;
    const char *subject = mistake->message + strlen(start);
    // SQLite has no position for a table, and before 3.38 has none at all.
    const char *found = find_word(mistake->statement, subject);
    if (!mistake->place && found)
        mistake->place = found - (found > mistake->statement && found[-1] == '"');
    return subject;
}

static int take_name(void *context, int count, char **values, char **columns)
{
    struct mistake *mistake = context;
    vector_push(&mistake->names, arena_copy_text(&mistake->arena, values[0]));
    return 0;
}

static void add_names_from(struct mistake *mistake, const char *query)
{
    sqlite3_exec(mistake->database->connection, query, take_name, mistake, NULL);
}

static bool has_name(const struct mistake *mistake, const char *name)
{
    vector_for_each (known, &mistake->names)
        if (strcasecmp(*known, name) == 0)
            return true;
    return false;
}

static char *suggest(const struct mistake *mistake, const char *typed)
{
    AUTO_FREE char *near = suggest_names(typed, &mistake->names);
    return near ? text_format("did you mean %s?", near) : NULL;
}

static char *advise_on_table(struct mistake *mistake, const char *typed)
{
    vector_for_each (table, &mistake->database->schema.tables)
        vector_push(&mistake->names, table->name);
    add_names_from(mistake, "SELECT name FROM sqlite_temp_master UNION ALL "
                            "SELECT name FROM sqlite_master");
    const char *name = typed + (text_starts_with(typed, "main.") ? strlen("main.") : 0);
    return suggest(mistake, name) ?: text_copy(SEE_SCHEMA);
}

static char *advise_on_column(struct mistake *mistake, const char *typed)
{
    const char *name = strrchr(typed, '.') ? strrchr(typed, '.') + 1 : typed;
    vector_for_each (table, &mistake->database->schema.tables)
        if (find_word(mistake->statement, table->name))
            vector_for_each (column, &table->columns)
                vector_push(&mistake->names, column->name);
    const char *rest = mistake->statement;
    for (struct token last = {0}, token; (token = next_token(&rest)).size; last = token)
        if (token_is(last, "AS"))
            vector_push(&mistake->names,
                        arena_format(&mistake->arena, "%.*s", (int)token.size, token.text));
    if (name != typed && has_name(mistake, typed))
        return text_format("a name with a dot goes in double quotes: \"%s\"", typed);
    if (has_name(mistake, name))
        return text_copy("the table that is read there lacks it; " SEE_SCHEMA);
    char *near = suggest(mistake, name);
    if (near)
        return near;
    return text_copy(mistake->place && *mistake->place == '"' ? "text goes in single quotes"
                                                              : SEE_SCHEMA);
}

// SQLite reads kernel:file_read as a name and then a parameter, and says little of use about it.
static const struct sql_table *find_unquoted_table(const struct mistake *mistake)
{
    vector_for_each (table, &mistake->database->schema.tables) {
        const char *found =
            strchr(table->name, ':') ? find_word(mistake->statement, table->name) : NULL;
        if (found && found > mistake->statement && !strchr("\"'`[", found[-1]))
            return table;
    }
    return NULL;
}

static char *advise(struct mistake *mistake)
{
    const char *subject;
    if (mistake->database->has_refused || strstr(mistake->message, "may not be") ||
        strstr(mistake->message, "cannot modify") || strstr(mistake->message, "VACUUM"))
        return text_copy("a query can only read, and make views with CREATE TEMP VIEW");
    const struct sql_table *unquoted = find_unquoted_table(mistake);
    if (unquoted)
        return text_format("the name of a table of events goes in double quotes: \"%s\"",
                           unquoted->name);
    if (text_starts_with(mistake->message, "near \":"))
        return text_copy("the name of a table of events goes in double quotes: \"PROVIDER:EVENT\"");
    if ((subject = subject_after(mistake, "no such table: ")))
        return advise_on_table(mistake, subject);
    if ((subject = subject_after(mistake, "no such column: ")))
        return advise_on_column(mistake, subject);
    if ((subject = subject_after(mistake, "ambiguous column name: ")))
        return text_format("say which table's, as in TABLE.%s", subject);
    if ((subject = subject_after(mistake, "no such function: "))) {
        add_names_from(mistake, "SELECT DISTINCT name FROM pragma_function_list");
        return suggest(mistake, subject);
    }
    if (text_starts_with(mistake->message, "unrecognized token: \"") &&
        isdigit((unsigned char)strchr(mistake->message, '"')[1]))
        return text_copy("a number takes no unit; times are in nanoseconds, so 10 ms is 10e6");
    if (text_equal(mistake->message, "incomplete input"))
        mistake->place = mistake->statement + strlen(mistake->statement);
    return NULL;
}

// For an SQLite that gives no position: the shortest start of the statement that fails alike.
static const char *find_unexpected(const struct mistake *mistake)
{
    const char *rest = mistake->statement, *quoted = mistake->message + strlen("near \"");
    for (struct token token; (token = next_token(&rest)).size;) {
        if (strncmp(token.text, quoted, token.size) != 0)
            continue;
        sqlite3_stmt *start;
        sqlite3 *connection = mistake->database->connection;
        sqlite3_prepare_v2(connection, mistake->statement, (int)(rest - mistake->statement), &start,
                           NULL);
        bool fails_alike = text_equal(sqlite3_errmsg(connection), mistake->message);
        sqlite3_finalize(start);
        if (fails_alike)
            return token.text;
    }
    return NULL;
}

static char *describe_place(const char *script, const char *place)
{
    unsigned line = 1, column = 1;
    for (const char *next = script; next < place; next++) {
        line += *next == '\n';
        column = *next == '\n' ? 1 : column + ((*next & 0xc0) != 0x80);
    }
    size_t size = minimum(strcspn(place, "\n"), (size_t)EXCERPT_SIZE);
    while (size && (place[size] & 0xc0) == 0x80)
        size--;
    return text_format(", at line %u, column %u%s%.*s%s", line, column, size ? " (" : "", (int)size,
                       place, size ? ")" : "");
}

struct error *explain_mistake(struct database *database, const char *script, const char *statement)
{
    sqlite3 *connection = database->connection;
    if (database->traces.is_cancelled)
        return error_failure("interrupted");
    AUTO_FREE char *message = text_copy(sqlite3_errmsg(connection));
    int status = sqlite3_errcode(connection);
    if (status == SQLITE_FULL || status == SQLITE_CANTOPEN)
        return error_failure("%s; set TMPDIR to a folder that has room for sorting", message);
    if (status != SQLITE_ERROR && status != SQLITE_AUTH)
        return error_failure("%s", message);

    int offset = SINCE_SQLITE_3_38(sqlite3_error_offset(connection), -1);
    struct mistake mistake = {database, message, statement};
    if (offset >= 0 && (size_t)offset <= strlen(statement))
        mistake.place = statement + offset;
    else if (text_starts_with(message, "near \""))
        mistake.place = find_unexpected(&mistake);
    AUTO_FREE char *advice = advise(&mistake);
    AUTO_FREE char *place = mistake.place ? describe_place(script, mistake.place) : NULL;
    vector_deinit(&mistake.names);
    arena_deinit(&mistake.arena);
    return error_usage("%s%s%s%s", message, place ?: "", advice ? "; " : "", advice ?: "");
}
