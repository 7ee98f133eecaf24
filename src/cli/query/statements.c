#include "cli/query/statements.h"

#include "cli/messages.h"
#include "sql/description.h"

struct error *prepare_statements(struct script *script, const struct output *output,
                                 uint64_t text_rows)
{
    TRY(script_prepare(script));
    size_t count = script->answer->tables.count;
    if (count > 1 && (output->format == FORMAT_CSV || output->format == FORMAT_JSON_LINES))
        return error_usage("%zu statements give rows, and this format holds one table; run them "
                           "one at a time, or use --format json",
                           count);
    vector_for_each (table, &script->answer->tables)
        table_truncate(*table, output_row_limit(output, text_rows));
    return NULL;
}

struct error *run_statements(struct script *script, const struct output *output)
{
    TRY(script_start(script));
    if (script->answer->tables.count)
        TRY(output_answer(output, script->answer));
    // Text shows nothing at all of an empty table.
    vector_for_each (table, &script->answer->tables)
        if (output->format == FORMAT_TEXT && !(*table)->stream->count)
            say("%s has no rows", (*table)->name);
    return NULL;
}

struct error *show_schema(const struct database *database, const struct output *output)
{
    CLEANUP(answer_deinit) struct answer answer = {0};
    add_schema_tables(&database->schema, output->format == FORMAT_TEXT, &answer);
    return output_list(output, &answer);
}
