#include "analysis/accounts.h"
#include "analysis/process_tree.h"
#include "cli/input.h"

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(input_deinit) struct input input = {0};
    struct output output = {0};
    bool only_critical = false;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options, {"critical", 0, NULL, "Only the processes on the command's critical path",
                           option_flag, &only_critical});
    add_thread_input_options(&options, &input, &output);
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&processes_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    TRY(input_open(&input, operands, &output));
    TRY(check_selected_time(&input.selection, input.path));

    CLEANUP(answer_deinit) struct answer answer = {0};
    answer_headline(&answer, "%s", model_property(input.model, "target") ?: input.path);
    add_trace_warnings(input.model, &answer);
    struct table *table = add_process_tree(&input.selection, only_critical, &answer);
    table_truncate(table, output_row_limit(&output, 0));
    return input_show(&input, &output, &answer, "their lifetimes on a timeline");
}

const struct cli_command processes_command = {
    .name = "processes",
    .summary = "Show the tree of processes, with their command lines and times",
    .usage = "[TRACE] [OPTIONS]",
    .description =
        "Lists each process under its parent, with its command line or title, start, duration,\n"
        "CPU time and exit status. Those on the command's critical path are marked.",
    .examples = "  sudo kerntide record --profile why -- make -j8\n"
                "  kerntide processes --critical\n"
                "  kerntide processes --process cc1 --format csv\n",
    .run = run,
};
