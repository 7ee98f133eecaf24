// Where an answer goes, and in what format.
#pragma once

#include <stdio.h>

#include "cli/audience.h"
#include "cli/options.h"
#include "table/table.h"

enum output_format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_XLSX,
    FORMAT_JSON_LINES,
};

// A zeroed output is text on standard output.
struct output {
    enum output_format format;
    const char *path;
    bool has_format, has_top;
    uint64_t top;
    bool is_page_or_export, with_arguments;
    struct audience audience;
};

struct screen {
    size_t columns, rows; // 0 if the output is not a terminal.
};

// These parsers take a `struct output`. A path's extension sets the format, unless --format does.
option_parser option_format, option_output_path, option_top;

void add_format_option(struct cli_options *options, struct output *output);
void add_output_path_option(struct cli_options *options, struct output *output);
void add_top_option(struct cli_options *options, struct output *output);
// Adds --format, -o and --top.
void add_output_options(struct cli_options *options, struct output *output);

// For a command whose pages, exports or workbooks can have a command line.
void add_arguments_option(struct cli_options *options, struct output *output);

// Pages, exports and workbooks are made to be passed on.
static inline bool output_is_for_sending(const struct output *output)
{
    return output->is_page_or_export || output->format == FORMAT_XLSX;
}

static inline bool output_shows_arguments(const struct output *output)
{
    return output->with_arguments || !output_is_for_sending(output);
}

bool is_standard_output(const struct output *output);
bool output_is_terminal(const struct output *output);
// Refuses to write a result over a trace, since no FILE.old would be kept.
MUST_CHECK struct error *output_check_spares_traces(const struct output *output);
// Refuses what cannot work, before any time is spent.
MUST_CHECK struct error *output_check(const struct output *output);
struct screen output_screen(const struct output *output);
// How many rows a table may have: --top, or else `for_text` for text. 0 is no limit.
uint64_t output_row_limit(const struct output *output, uint64_t for_text);

// Writes the answer, and then its warnings to standard error.
MUST_CHECK struct error *output_answer(const struct output *output, const struct answer *answer);
// `output_answer`, with the main table cut to --top. Without --top, even text has every row.
MUST_CHECK struct error *output_list(const struct output *output, struct answer *answer);

// For results that are read as they are written. Closing reports any failure to write.
MUST_CHECK struct error *output_open(const struct output *output, FILE **ret);
// Renders any format but a workbook, without the warnings.
void output_render(const struct output *output, const struct answer *answer, FILE *file);
MUST_CHECK struct error *output_close(const struct output *output, FILE *file);
RETURNS_ERROR struct error *output_failure(const struct output *output, int number);
void output_warnings(const struct answer *answer);
