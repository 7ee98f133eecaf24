#include "cli/session/options.h"

#include "cli/record_options.h"

struct error *session_options_parse(const struct cli_command *command, const char *output_help,
                                    int count, char **arguments, struct session_options *ret)
{
    *ret = (struct session_options){0};
    AUTO_VECTOR struct cli_options options = {0};
    if (output_help)
        add_options(&options, {"output", 'o', "FILE", output_help, option_trace_path, &ret->path});
    add_options(&options,
                {"quiet", 'q', NULL, "Print only warnings and errors", option_flag, &ret->quiet});
    struct operands operands;
    TRY(parse_options(command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (!operands.count)
        return error_usage("name the session to %s; kerntide sessions lists them", command->name);
    if (operands.count > 1)
        return error_usage("'%s' is one word too many; write: kerntide %s %s", operands.items[1],
                           command->name, command->usage);
    ret->name = operands.items[0];
    return NULL;
}
