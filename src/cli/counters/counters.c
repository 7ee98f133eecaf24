#include <unistd.h>

#include "base/parse.h"
#include "base/text.h"
#include "cli/counters/listen.h"
#include "cli/counters/modes.h"
#include "cli/counters/options.h"
#include "cli/input.h"
#include "cli/session_label.h"

static struct error *option_counters_format(const char *text, void *target)
{
    static const char *const names[] = {"pdh-csv", "pdh-tsv", "text", "json",
                                        "jsonl",   "csv",     "xlsx"};
    struct display_request *display = target;
    unsigned index;
    TRY(parse_choice(text, names, ARRAY_COUNT(names), &index));
    display->pdh_separator = (char)(index == 0 ? ',' : index == 1 ? '\t' : '\0');
    return display->pdh_separator ? NULL : option_format(text, &display->output);
}

static struct error *option_session(const char *name, void *target)
{
    struct counters_request *request = target;
    return make_session_label(name, &request->filter.arena, &request->input);
}

static void add_counter_options(struct cli_options *options, struct counters_request *request)
{
    struct display_request *display = &request->display;
    add_options(
        options,
        {"counter-file", 0, "FILE", "Take paths from FILE, one a line", option_counter_file,
         &request->list},
        {"interval", 0, "TIME", "Between readings (1s); with --input, average over this long",
         option_duration, &request->interval_ns},
        {"count", 0, "N", "Stop after this many readings", option_reading_count, &request->count},
        {"duration", 0, "TIME", "Stop after this long", option_duration, &request->duration_ns},
        {"wait", 0, NULL, "Allow paths that match nothing yet", option_flag, &request->waits},
        {"rows", 0, NULL, "A row for each value, on a terminal too", option_flag, &display->rows},
        {"summary", 0, NULL, "At the end, a row for each counter: last, mean, minimum, maximum",
         option_flag, &display->summary},
        {"clock", 0, NULL, "Give each row its date and time of day", option_flag, &display->clock},
        {"format", 0, "FORMAT",
         "text, json, jsonl, csv, xlsx, pdh-csv or pdh-tsv; by default, as -o's name ends",
         option_counters_format, display});
    add_output_path_option(options, &display->output);
    add_options(options, {"top", 0, "N", "Show only N rows", option_top, &display->output},
                {"input", 'i', "FILE", "Replay a trace, or a PDH-CSV or TSV log from Windows",
                 option_text, &request->input});
    add_session_option(options, option_session, request);
    add_name_and_time_options(options, &request->filter);
    add_arguments_option(options, &display->output);
    add_log_options(options, &request->spelling);
}

static struct error *check_mode(const struct counters_request *request)
{
    const struct log_spelling *spelling = &request->spelling;
    if (request->input && (request->duration_ns || request->waits))
        return error_usage("--duration and --wait are for live counters; limit --input with --from "
                           "and --to");
    if (!request->input && (filter_narrows(&request->filter) || spelling->dates ||
                            spelling->decimal || spelling->time_zone))
        return error_usage("--from, --to and the other filters, --dates, --decimal and --time-zone "
                           "are for a file; name one with --input");
    if (spelling->encoding && !request->input && !request->list.unread_files.count)
        return error_usage("--encoding is for a file; name one with --input or --counter-file");
    return display_request_check(&request->display);
}

static struct error *add_operands(struct counters_request *request, struct operands operands,
                                  bool takes_objects)
{
    for (size_t i = 0; i < operands.count; i++) {
        const char *word = operands.items[i];
        AUTO_FREE char *whole_object =
            takes_objects && !strchr(word, '\\') ? text_format("\\%s(*)\\*", word) : NULL;
        word = whole_object ?: word;
        if (!strchr(word, '\\') && access(word, F_OK) == 0)
            return error_usage(
                "%s is a file, not a counter's path; replay it with --input, or take "
                "paths from it with --counter-file",
                word);
        TRY(path_list_add(&request->list, word));
    }
    return NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(counters_request_deinit) struct counters_request request = {0};
    bool lists = false;
    const char *address = NULL;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options,
                {"list", 0, NULL, "List the objects, or the counters of one", option_flag, &lists},
                {"listen", 0, "[HOST:]PORT",
                 "Serve them to Prometheus, on loopback unless HOST is given", option_text,
                 &address});
    add_counter_options(&options, &request);
    struct operands operands;
    TRY(parse_options(&counters_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    TRY(check_mode(&request));
    TRY(path_list_read_files(&request.list, request.spelling.encoding));
    if (request.input)
        TRY(output_add_input(&request.display.output, request.input));
    if (address && lists)
        return error_usage("--list and --listen do not go together; give one of them");
    if (lists && (request.display.pdh_separator || (!request.input && operands.count > 1)))
        return error_usage("--list takes one object or path, in quotes, and a table's format");
    if (lists && !request.input)
        return list_counters(operands.items[0], &request.display.output);
    TRY(add_operands(&request, operands, lists));
    if (address)
        return serve_counters(&request, address);
    if (request.input)
        return lists ? list_replayed_counters(&request) : replay_counters(&request);
    if (!request.list.paths.count)
        return error_usage("no counter is named; give a path such as '\\Processor(_Total)\\%% "
                           "Processor Time', or browse with --list");
    return watch_counters(&request);
}

const struct cli_command counters_command = {
    .name = "counters",
    .summary = "Watch, log or replay performance counters",
    .usage = "PATH... [OPTIONS] | --list [OBJECT] | --input FILE [PATH...]",
    .description =
        "A path is '\\Object(Instance)\\Counter', in any letter case, and * matches\n"
        "anything. A terminal shows each counter's figures and a sparkline; a pipe or a\n"
        "file gets a row for each value. Ctrl-C ends a run, and completes its file.",
    .examples =
        "  kerntide counters '\\Processor(*)\\% Processor Time' '\\Memory\\Available MBytes'\n"
        "  kerntide counters '\\Process(nginx*)\\*' --interval 5s --count 12 -o nginx.csv\n"
        "  kerntide counters '\\Processor(*)\\*' '\\Memory\\*' --listen 9184\n"
        "  kerntide counters --input perfmon.csv '\\Memory\\*' --interval 1m\n",
    .run = run,
};
