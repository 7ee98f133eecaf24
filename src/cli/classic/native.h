// Hands a classic command line over to kerntide's own commands.
#pragma once

#include "cli/classic/line.h"
#include "cli/output.h"

// Runs `command` with the line's native options and then `words`, which end at the first NULL. For
// --dry-run, prints that command line instead.
MUST_CHECK struct error *run_native(struct classic_line *line, const struct cli_command *command,
                                    const char *const *words, int *status);
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// For an action that has no native command: reads the line's native options, which must all be
// among `options`.
MUST_CHECK struct error *parse_native_options(struct classic_line *line,
                                              const struct cli_options *options);
// Like `parse_native_options`, for an action that prints a table.
MUST_CHECK struct error *parse_output_options(struct classic_line *line, struct output *output);
