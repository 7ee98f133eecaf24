#include "cli/output.h"
#include "system/published/provider_list.h"

static void query_deinit(struct provider_query *query)
{
    vector_deinit(&query->pids);
}

static struct error *run(int count, char **arguments, int *status)
{
    struct output output = {0};
    CLEANUP(query_deinit) struct provider_query query = {0};
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options,
                {"pid", 'p', "PID,...", "Only in these processes", option_id_list, &query.pids});
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&providers_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (operands.count > 1)
        return error_usage("'%s' is a second provider; name one, or none for all",
                           operands.items[1]);
    query.provider = operands.items[0];
    TRY(output_check(&output));

    CLEANUP(answer_deinit) struct answer answer = {0};
    TRY(list_providers(&query, &answer));
    vector_for_each (table, &answer.tables)
        table_truncate(*table, output_row_limit(&output, 0));
    return output_answer(&output, &answer);
}

const struct cli_command providers_command = {
    .name = "providers",
    .summary = "List the event providers of running programs, with their schemas",
    .usage = "[OPTIONS] [NAME | GUID]",
    .description =
        "Shows each provider in each process that you may look into, how many sessions\n"
        "have it on, and the level, keywords and fields of every event that it can write.",
    .examples = "  kerntide providers\n"
                "  kerntide providers Acme.Storage --format json\n",
    .run = run,
};
