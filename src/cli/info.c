#include "analysis/accounts.h"
#include "analysis/pmc/tables.h"
#include "base/text.h"
#include "cli/input.h"

static void add_import_table(const struct model *model, struct answer *answer)
{
    struct table *table = NULL;
    vector_for_each (property, &model->properties) {
        if (!text_starts_with(property->name, PROPERTY_IMPORTED))
            continue;
        table = table ?: answer_add_table(answer, "imported");
        table_text(table, "in_the_file", COLUMN_LABEL, property->name + strlen(PROPERTY_IMPORTED));
        table_count(table, "count", 0, strtoull(property->value, NULL, 10));
        table_end_row(table);
    }
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(input_deinit) struct input input = {0};
    struct output output = {0};
    AUTO_VECTOR struct cli_options options = {0};
    add_input_options(&options, &input, &output);
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&info_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    TRY(input_open(&input, operands, &output));

    CLEANUP(answer_deinit) struct answer answer = {0};
    struct table *summary = add_summary(&input.selection, &answer);
    answer.headlines.count = 0;
    vector_for_each (table, &answer.tables)
        (*table)->hidden = false;
    if (input.model->event_count)
        answer_headline(&answer, "For the events by name, see: kerntide events %s --summary",
                        input.path);
    if (input.model->counter_value_count)
        answer_headline(&answer, "For the counters, see: kerntide counters --input %s", input.path);
    if (input.model->pmc.sources.count)
        add_pmc_headline(input.model,
                         arena_format(&answer.arena, "; see: kerntide pmc %s", input.path),
                         &answer);
    add_module_table(&input.selection, &answer);
    table_truncate(answer.main_table, output_row_limit(&output, 0));
    add_incident_table(input.model, &answer);
    table_truncate(answer.main_table, output_row_limit(&output, 10));
    add_import_table(input.model, &answer);
    answer.main_table = summary;
    add_warnings_with_events(&input.selection, input.path, &answer);
    add_pmc_warnings(&input.selection, &answer);
    return output_answer(&output, &answer);
}

const struct cli_command info_command = {
    .name = "info",
    .summary = "Show what a trace holds, and how far it can be trusted",
    .usage = "[TRACE] [OPTIONS]",
    .description =
        "Shows what was recorded and where, the samples and events kept and lost, the CPU\n"
        "time that samples cover, each module's symbols, and when anything went wrong.",
    .examples = "  kerntide info\n"
                "  kerntide info server.tide --format json\n",
    .run = run,
};
