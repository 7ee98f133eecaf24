#include "analysis/absence.h"
#include "analysis/accounts.h"
#include "analysis/pmc/tables.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/input.h"

#define DEFAULT_TEXT_ROWS 40
#define DEFAULT_TEXT_ROWS_EACH 10 // Where there are several lists.

static struct error *option_key(const char *text, void *target)
{
    return parse_choice(text, pmc_key_names, PMC_KEY_COUNT, target);
}

static struct error *explain_absence(const struct input *input)
{
    vector_for_each (incident, &input->model->incidents)
        if (text_starts_with(incident->text, PMC_NOT_READ))
            return error_failure("in %s, %s", input->path, incident->text);
    return absence_error(
        input->model, input->path, "counters that were read on events",
        "record them with: sudo kerntide record --pmc cycles,instructions -- COMMAND");
}

static struct error *add_tables(const struct input *input, unsigned key,
                                const struct output *output, struct answer *answer)
{
    const struct model *model = input->model;
    if (key == PMC_KEY_COUNT) {
        add_pmc_tables(&input->selection, "", output_row_limit(output, DEFAULT_TEXT_ROWS_EACH),
                       answer);
        return NULL;
    }
    if (!pmc_has_table(model, key))
        return error_failure(
            "the counters in %s were not read on %s", input->path,
            key == PMC_BY_HANDLER
                ? "interrupts; record with -a --pmc SOURCE,...@irq,softirq"
                : "chosen events; record with --pmc SOURCE,...@SUBSYSTEM:EVENT,...");
    table_truncate(add_pmc_table(&input->selection, key, "", answer),
                   output_row_limit(output, DEFAULT_TEXT_ROWS));
    return NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(input_deinit) struct input input = {0};
    struct output output = {0};
    unsigned key = PMC_KEY_COUNT;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options, {"by", 0, "KEY", "Only one table: process, thread, cpu, handler or event",
                           option_key, &key});
    add_input_options(&options, &input, &output);
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&pmc_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    TRY(input_open(&input, operands, &output));
    const struct model *model = input.model;
    if (!model->pmc.sources.count)
        return explain_absence(&input);

    CLEANUP(answer_deinit) struct answer answer = {0};
    answer_headline(&answer, "%s", model_property(model, "target") ?: input.path);
    add_pmc_headline(model, "", &answer);
    if (pmc_has_table(model, PMC_BY_HANDLER))
        answer_headline(&answer, "A CPU's counts are its threads' plus its handlers'");
    TRY(add_tables(&input, key, &output, &answer));
    add_trace_warnings(model, &answer);
    add_pmc_warnings(&input.selection, &answer);
    if (!table_row_count(answer.main_table) && input.selection.narrows & NARROWS_EVENTS)
        answer_warn(&answer, "nothing passes the filters; the trace lasts %s",
                    format_duration(model->duration_ns).text);
    else if (!table_row_count(answer.main_table) && !model->pmc.intervals.count)
        answer_warn(&answer, "the target did not run while the counters did; record for longer");
    return input_show(&input, &output, &answer, "the counts on a timeline");
}

const struct cli_command pmc_command = {
    .name = "pmc",
    .summary = "Show exact counts and ratios by process, thread, CPU and handler",
    .usage = "[TRACE] [OPTIONS]",
    .description =
        "Adds up the counters that --pmc read on context switches and other events, and\n"
        "gives the ratios that follow from them, such as instructions a cycle. A source\n"
        "that was not counted shows as -, and a row with any doubt as inexact.",
    .examples = "  sudo kerntide record --pmc cycles,instructions -- make\n"
                "  kerntide pmc\n"
                "  sudo kerntide record --pmc cycles,instructions@irq,softirq -a --duration 5s\n"
                "  kerntide pmc --by handler --format csv\n",
    .run = run,
};
