#include "analysis/waits/waits.h"
#include "analysis/absence.h"
#include "analysis/accounts.h"
#include "base/text.h"
#include "cli/group_options.h"
#include "cli/input.h"
#include "model/timeline.h"
#include "tables/waits.h"

#define DEFAULT_TEXT_ROWS 15

static struct error *explain_absence(const struct input *input)
{
    const struct model *model = input->model;
    bool is_imported = model->has_end && model->end.reason == END_IMPORTED;
    return absence_error(model, input->path, "context switches",
                         is_imported
                             ? "give perf record --switch-events, or record with: kerntide record "
                               "--profile waits -- COMMAND"
                             : "record them with: kerntide record --profile waits -- COMMAND");
}

static void warn_of_filters(const struct input *input, bool is_empty, const char *subject,
                            struct answer *answer)
{
    if (input->selection.narrows & NARROWS_MODES)
        answer_warn(answer, "--mode was not applied: a thread that waits is in neither mode");
    if (is_empty)
        answer_warn(answer, "no %s passes the filters; the trace lasts %s", subject,
                    format_duration(input->model->duration_ns).text);
}

static void add_usual_tables(const struct input *input, const struct output *output,
                             bool whole_stacks, struct answer *answer)
{
    struct wait_tables tables = add_wait_tables(&input->selection, whole_stacks, answer);
    warn_of_filters(input, !table_row_count(tables.threads), "thread", answer);
    table_truncate(tables.threads, output_row_limit(output, DEFAULT_TEXT_ROWS));
    table_truncate(tables.waits, output_row_limit(output, DEFAULT_TEXT_ROWS));
}

static struct error *add_grouped_waits(const struct input *input, const struct output *output,
                                       const struct group_request *request,
                                       struct row_groups *groups, struct answer *answer)
{
    TRY(row_groups_init(groups, table_open(&wait_table, &input->selection, NULL), SIZE_MAX, request,
                        NULL));
    row_groups_read(groups);
    answer_headline(answer, "%s wait%s in %s group%s", format_count(groups->row_count).text,
                    plural(groups->row_count), format_count(groups->records.count).text,
                    plural(groups->records.count));
    add_groups(groups, request, FIGURES_OF_WAITS, output, answer);
    add_wait_warnings(input->model, wait_rows_lack_stacks(groups->rows), answer);
    warn_of_filters(input, !groups->row_count && input->selection.narrows, "wait", answer);
    return NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(input_deinit) struct input input = {0};
    struct output output = {0};
    bool whole_stacks = false;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options, {"stacks", 0, NULL, "Show each wait's whole stack in text too",
                           option_flag, &whole_stacks});
    CLEANUP(group_request_deinit) struct group_request grouping = {0};
    add_group_options(
        &options, &grouping,
        "Group by reason, function, call, waker, process, thread, pool, pid, tid, cpu or stack");
    add_input_options(&options, &input, &output);
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&waits_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    TRY(input_open(&input, operands, &output));
    const struct model *model = input.model;
    if (!timeline_has_switches(model))
        return explain_absence(&input);

    CLEANUP(row_groups_deinit) struct row_groups groups = {0};
    CLEANUP(answer_deinit) struct answer answer = {0};
    answer_headline(&answer, "%s", model_property(model, "target") ?: input.path);
    add_within_headline(&input.selection, &answer);
    add_trace_warnings(model, &answer);
    if (group_request_is_empty(&grouping))
        add_usual_tables(&input, &output, whole_stacks, &answer);
    else
        TRY(add_grouped_waits(&input, &output, &grouping, &groups, &answer));
    return input_show(&input, &output, &answer, "each wait and its waker on a timeline");
}

const struct cli_command waits_command = {
    .name = "waits",
    .summary = "Show where threads waited, for what, and who woke them",
    .usage = "[TRACE] [OPTIONS]",
    .description = "Splits each thread's life into running, ready to run, and blocked, and lists\n"
                   "the blocked time by stack, reason and waker. The trace needs context\n"
                   "switches. Any user can record their times; the rest takes root.",
    .examples = "  sudo kerntide record --profile waits -- ./server\n"
                "  kerntide waits\n"
                "  kerntide waits --by reason,function --histogram\n"
                "  kerntide waits --tid 4242 --from 2s --to 3s --stacks\n",
    .run = run,
};
