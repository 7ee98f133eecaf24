#include "analysis/path/why.h"
#include "analysis/accounts.h"
#include "cli/input.h"

#define DEFAULT_TEXT_ROWS 12
#define LEAST_TEXT_PERCENT 0.1
#define DEFAULT_TEXT_STRETCHES 50

// People are spared the rows that would read as no time at all.
static void cut_rows(struct table *table, const struct output *output)
{
    int percent = table_find_column(table, "percent");
    size_t count = 1;
    while (count < minimum(table_row_count(table), (size_t)DEFAULT_TEXT_ROWS) &&
           table_row(table, count)[percent].real >= LEAST_TEXT_PERCENT)
        count++;
    table_truncate(table, output_row_limit(output, count));
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(input_deinit) struct input input = {0};
    struct output output = {0};
    struct subject_request request = {0};
    struct chain_request chain = {0};
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options,
                {"slowest", 0, "NAME",
                 "The slowest activity, probe pass or timed call of this name", option_text,
                 &request.slowest},
                {"id", 0, "ID", "The activity with this id", option_text, &request.id},
                {"chain", 0, NULL, "Also list the path's stretches in order of time", option_flag,
                 &chain.is_wanted});
    add_thread_input_options(&options, &input, &output);
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&why_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    TRY(input_open(&input, operands, &output));
    TRY(check_selected_time(&input.selection, input.path));
    CLEANUP(subject_deinit) struct subject subject = {0};
    TRY(subject_init(&subject, input.model, &input.selection, &request));
    if (chain.is_wanted && subject.is_sum)
        return error_usage("--chain shows one path, and the filters choose several; give --slowest "
                           "NAME, or one thread with --tid");

    CLEANUP(answer_deinit) struct answer answer = {0};
    answer_headline(&answer, "%s", model_property(input.model, "target") ?: input.path);
    add_trace_warnings(input.model, &answer);
    chain.limit = output_row_limit(&output, DEFAULT_TEXT_STRETCHES);
    struct why_tables tables = add_why_tables(input.model, &subject, chain, &answer);
    cut_rows(tables.path, &output);
    cut_rows(tables.threads, &output);
    return input_show(&input, &output, &answer, "the path across the timeline");
}

const struct cli_command why_command = {
    .name = "why",
    .summary = "Explain why a command, a request or a thread was slow",
    .usage = "[TRACE] [--slowest NAME | --id ID | --tid TID | --within 'NAME > TIME'] [OPTIONS]",
    .description =
        "Follows wake-ups backwards across threads and processes, and divides a span into\n"
        "the running, ready and blocked stretches of its critical path. The span is the whole\n"
        "command, or what a condition saved the trace for, unless an option chooses another.\n"
        "The filters choose only the span: its path goes through any thread. --within sums the\n"
        "paths of the slow instances, and sets them beside the usual ones.",
    .examples = "  sudo kerntide record --profile why -- make -j8\n"
                "  kerntide why\n"
                "  kerntide why --slowest Request --chain\n"
                "  kerntide why --within 'Request > 10ms'\n"
                "  kerntide why --tid 4242 --from 2s --to 3s\n",
    .run = run,
};
