#include "plan/doctor.h"
#include "cli/output.h"

static struct error *run(int count, char **arguments, int *status)
{
    struct output output = {0};
    AUTO_VECTOR struct cli_options options = {0};
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&doctor_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (operands.count)
        return error_usage("doctor takes no '%s'; run it alone", operands.items[0]);

    CLEANUP(answer_deinit) struct answer answer = {0};
    if (!doctor_examine(&answer))
        *status = EXIT_FAILURE;
    return output_list(&output, &answer);
}

const struct cli_command doctor_command = {
    .name = "doctor",
    .summary = "Show what this machine and user can record, and how to allow more",
    .usage = "[OPTIONS]",
    .description = "Tries each thing that recording needs, and gives the command that fixes each\n"
                   "gap. It changes nothing. The exit status is 1 if nothing can be recorded.",
    .examples = "  kerntide doctor\n",
    .run = run,
};
