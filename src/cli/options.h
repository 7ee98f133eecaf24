// Command-line options, declared once for parsing, --help, the manual pages and completion.
#pragma once

#include <stdbool.h>

#include "base/options.h"
#include "cli/command.h"

// --encoding, for a command that reads text files.
void add_encoding_option(struct cli_options *options, const char **encoding);

#define OPERAND "operand"

struct operands {
    char **items; // Followed by NULL.
    size_t count;
};

enum operand_order {
    OPTIONS_ANYWHERE,
    OPTIONS_FIRST,    // Parsing stops at the first operand.
    OPTIONS_IN_ORDER, // Operands go to the option named OPERAND as they come, up to any "--".
};

// A name that starts with a dash is shown as it is.
_Noreturn void exit_with_help(const struct cli_command *command, const struct cli_options *options);
// For --help, prints the help and exits.
MUST_CHECK struct error *parse_options(const struct cli_command *command,
                                       const struct cli_options *options, enum operand_order order,
                                       int count, char **arguments, struct operands *ret);
