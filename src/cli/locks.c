#include "analysis/locks/locks.h"
#include "analysis/absence.h"
#include "analysis/accounts.h"
#include "cli/input.h"

#define DEFAULT_TEXT_ROWS 10
#define DEFAULT_TEXT_DETAILS 3
#define LEAST_TEXT_PERCENT 0.1

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(input_deinit) struct input input = {0};
    struct output output = {0};
    bool whole_stacks = false;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options,
                {"stacks", 0, NULL, "Show the waiters' and holders' whole stacks in text too",
                 option_flag, &whole_stacks});
    add_thread_input_options(&options, &input, &output);
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&locks_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    TRY(input_open(&input, operands, &output));
    if (!trace_has_lock_waits(input.model))
        return absence_error(input.model, input.path, "context switches",
                             "record them with: sudo kerntide record --profile why -- COMMAND");
    TRY(check_selected_time(&input.selection, input.path));

    CLEANUP(answer_deinit) struct answer answer = {0};
    answer_headline(&answer, "%s", model_property(input.model, "target") ?: input.path);
    add_within_headline(&input.selection, &answer);
    add_trace_warnings(input.model, &answer);
    uint64_t details = output_row_limit(&output, DEFAULT_TEXT_DETAILS);
    add_lock_tables(&input.selection,
                    (struct lock_limits){
                        output_row_limit(&output, DEFAULT_TEXT_ROWS), details, details,
                        output.format == FORMAT_TEXT && !output.has_top ? LEAST_TEXT_PERCENT : 0,
                        output.format == FORMAT_TEXT && !whole_stacks},
                    whole_stacks, &answer);
    return input_show(&input, &output, &answer, "each wait on a timeline");
}

const struct cli_command locks_command = {
    .name = "locks",
    .summary = "Show which locks threads waited for, and who held them",
    .usage = "[TRACE] [OPTIONS]",
    .description =
        "Lists the contended mutexes, read-write locks and semaphores, and the kernel's own\n"
        "locks. Each has its waiters, its holders, and what those did while others waited. A\n"
        "thread on a condition variable is idle, and is left out. The filters choose the waiters.",
    .examples = "  sudo kerntide record --profile why -- ./server\n"
                "  kerntide locks\n"
                "  kerntide locks --within 'Request > 10ms' --stacks\n",
    .run = run,
};
