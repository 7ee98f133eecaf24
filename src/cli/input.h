// The trace that a command reads, and the part of it that the filters select.
#pragma once

#include "cli/options.h"
#include "cli/output.h"
#include "cli/trace_opener.h"
#include "select/options.h"

#define DEFAULT_TRACE "trace.tide"

// A zeroed input is the default trace, unfiltered.
struct input {
    const char *path;
    struct filter filter;
    struct trace_opener opener;
    unsigned unneeded_parts; // The parts of the model to skip.

    // Set by `input_open`.
    struct model *model;
    struct selection selection;
};

void input_deinit(struct input *input);
// Parses --session. Its target is a `struct input`.
option_parser option_input_session;

// The first is for commands that look at this machine's programs, the second for trace readers.
void add_linux_symbol_options(struct cli_options *options, struct symbol_options *symbols);
void add_symbol_options(struct cli_options *options, struct symbol_options *symbols);
// Adds the symbol options and --manifest.
void add_opener_options(struct cli_options *options, struct trace_opener *opener);
// Adds the opener options, the filters, -i, --session and --with-arguments.
void add_input_options(struct cli_options *options, struct input *input, struct output *output);
// `add_input_options` without --cpu, --mode and --source, for a command about whole threads.
void add_thread_input_options(struct cli_options *options, struct input *input,
                              struct output *output);

// Sets `*path` from what is left of a command line: one trace, or none for the default.
MUST_CHECK struct error *choose_trace(struct operands operands, const char **path);
MUST_CHECK struct error *check_filter(const struct filter *filter);
// Refuses a selection that begins after its trace has ended.
MUST_CHECK struct error *check_selected_time(const struct selection *selection, const char *path);
// `output` may be NULL.
MUST_CHECK struct error *check_not_overwritten(const char *input, const char *output);
// Call for each file that an output is made from. The output may then neither overwrite that file
// nor be readable by more users.
MUST_CHECK struct error *output_add_input(struct output *output, const char *path);
// Removes private details if the output is made to be passed on. Call for each model that an output
// is made from, before any query.
void output_withhold(const struct output *output, struct model *model,
                     const struct selection *selection);

MUST_CHECK struct error *input_open(struct input *input, struct operands operands,
                                    struct output *output);

// What follows a command's name to make it read `path`: a space and a word for the shell, or
// nothing for the default trace. The caller frees it.
char *trace_operand(const char *path);
// Writes the answer. Text on a terminal is followed by a hint that the viewer has `more`.
MUST_CHECK struct error *input_show(const struct input *input, const struct output *output,
                                    const struct answer *answer, const char *more);
// The width of that hint, in columns.
size_t input_hint_width(const struct input *input, const char *more);
