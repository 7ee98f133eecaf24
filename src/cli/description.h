// A command's help as JSON. packaging/manual makes the manual pages, the reference and completion
// from it.
#pragma once

#include "cli/options.h"

// With this in the environment, --help prints the description instead.
#define DESCRIBE_VARIABLE "KERNTIDE_HELP_AS_JSON"

void print_description(const struct cli_command *command, const struct cli_options *options);
// For `kerntide --help`: {"commands": [NAME, ...]}.
void print_command_names(const struct command_vector *commands);
