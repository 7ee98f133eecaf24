#include "analysis/interrupts.h"
#include "analysis/absence.h"
#include "analysis/accounts.h"
#include "base/text.h"
#include "cli/input.h"

#define DEFAULT_TEXT_ROWS 12

static struct error *explain_absence(const struct input *input)
{
    vector_for_each (incident, &input->model->incidents)
        if (text_starts_with(incident->text, INTERRUPTS_NOT_TIMED))
            return error_failure("in %s, %s", input->path, incident->text);
    return absence_error(
        input->model, input->path, "interrupts",
        "record them with: sudo kerntide record --profile driver -a --duration 10s");
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(input_deinit) struct input input = {0};
    struct output output = {0};
    AUTO_VECTOR struct cli_options options = {0};
    add_input_options(&options, &input, &output);
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&interrupts_command, &options, OPTIONS_ANYWHERE, count, arguments,
                      &operands));
    TRY(input_open(&input, operands, &output));
    const struct model *model = input.model;
    if (!model->interrupts.count)
        return explain_absence(&input);

    CLEANUP(answer_deinit) struct answer answer = {0};
    answer_headline(&answer, "%s", model_property(model, "target") ?: input.path);
    answer_headline(&answer,
                    "%s run%s of handlers and softirqs in %s; each is timed without what "
                    "ran inside it",
                    format_count(model->interrupts.count).text, plural(model->interrupts.count),
                    format_duration(model->duration_ns).text);
    static const enum interrupt_grouping groupings[] = {BY_MODULE, BY_HANDLER, BY_HANDLER_AND_CPU};
    for (size_t i = 0; i < ARRAY_COUNT(groupings); i++)
        table_truncate(add_interrupt_table(&input.selection, groupings[i], &answer),
                       output_row_limit(&output, DEFAULT_TEXT_ROWS));

    add_trace_warnings(model, &answer);
    if (input.selection.narrows & (NARROWS_PROCESSES | NARROWS_THREADS | NARROWS_MODES))
        answer_warn(&answer, "--process, --thread, --pid, --tid and --mode were not applied: an "
                             "interrupt belongs to no thread");
    if (!table_row_count(answer.main_table))
        answer_warn(&answer, "no interrupt passes the filters; the trace lasts %s",
                    format_duration(model->duration_ns).text);
    return input_show(&input, &output, &answer, "each run on a timeline");
}

const struct cli_command interrupts_command = {
    .name = "interrupts",
    .summary = "Show how long each interrupt handler and softirq took",
    .usage = "[TRACE] [OPTIONS]",
    .description =
        "Counts and times each hard interrupt handler and softirq, by module and by CPU,\n"
        "from a trace recorded with --profile driver. Tasklets and timer functions have\n"
        "rows of their own, and no time is counted twice.",
    .examples = "  sudo kerntide record --profile driver -a --duration 10s\n"
                "  kerntide interrupts --cpu 0\n",
    .run = run,
};
