// The command line of save, stop and cancel.
#pragma once

#include "cli/options.h"

struct session_options {
    const char *name, *path;
    bool quiet;
};

// The command accepts -o only if `output_help` is not NULL.
MUST_CHECK struct error *session_options_parse(const struct cli_command *command,
                                               const char *output_help, int count, char **arguments,
                                               struct session_options *ret);
