#include "plan/profiles.h"
#include "cli/output.h"

static struct error *run(int count, char **arguments, int *status)
{
    struct output output = {0};
    AUTO_VECTOR struct cli_options options = {0};
    const char *encoding = NULL;
    add_encoding_option(&options, &encoding);
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&profiles_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (operands.count > 1)
        return error_usage("'%s' is a second file; name one, or none for the built-in profiles",
                           operands.items[1]);
    TRY(output_check(&output));

    CLEANUP(answer_deinit) struct answer answer = {0};
    TRY(list_profiles(operands.items[0], encoding, &answer));
    return output_list(&output, &answer);
}

const struct cli_command profiles_command = {
    .name = "profiles",
    .summary = "List the built-in recording profiles, or those of a .wprp file",
    .usage = "[OPTIONS] [FILE.wprp]",
    .description = "Lists what --profile can name. A file is checked as it is read, and a mistake\n"
                   "is given with its line. To see what a profile would record here, and what of\n"
                   "it has no meaning on Linux, use record --dry-run.",
    .examples = "  kerntide profiles\n"
                "  kerntide profiles server.wprp\n"
                "  kerntide record --dry-run --profile 'server.wprp!Requests.Light'\n",
    .run = run,
};
