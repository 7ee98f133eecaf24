#include "cli/import.h"

#include "analysis/accounts.h"
#include "base/shell_word.h"
#include "base/text.h"
#include "cli/counters/options.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "trace_file/input_file.h"
#include "trace_file/output_file.h"

#define DEFAULT_PERF_DATA "perf.data"

static struct error *say_what_it_holds(int fd, const char *path)
{
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    TRY(trace_reader_create(fd, path, &reader));
    CLEANUP(model_destroyp) struct model *model = model_create(take_pointer(reader), MODEL_WHOLE);
    CLEANUP(selection_deinit) struct selection selection = {0};
    CLEANUP(answer_deinit) struct answer answer = {0};
    TRY(selection_init(&selection, model, NULL));
    AUTO_FREE char *word = shell_word(path);
    if (model->counter_value_count) {
        add_trace_warnings(model, &answer);
        output_warnings(&answer);
        size_t count = model_count_counters(model);
        say("%s counter%s, %s; next: kerntide counters --input %s, or kerntide view %s",
            format_count(count).text, plural(count),
            format_size(model_health(model).file_size).text, word, word);
        return NULL;
    }
    add_warnings(&selection, path, &answer);
    output_warnings(&answer);
    say("%s sample%s, %s; next: kerntide report %s, or kerntide view %s",
        format_count(selection.total.samples).text, plural(selection.total.samples),
        format_size(model_health(model).file_size).text, word, word);
    return NULL;
}

struct error *import_file(struct trace_opener *opener, const char *source, const char *destination)
{
    TRY(check_not_overwritten(source, destination));
    TRY(trace_opener_start(opener));

    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    TRY(output_file_init(&file, destination));
    if (!file.temporary_path)
        return error_usage("-o %s is not a regular file; name one", destination);
    TRY(trace_opener_import(opener, source, file.fd));
    TRY(output_file_publish(&file));
    return say_what_it_holds(file.fd, destination);
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(trace_opener_deinit) struct trace_opener opener = {0};
    const char *source = NULL, *destination = DEFAULT_TRACE;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(
        &options, {"input", 'i', "FILE", "The perf.data, as for perf", option_text, &source},
        {"output", 'o', "FILE", "The trace (" DEFAULT_TRACE "); an older one is kept as FILE.old",
         option_text, &destination});
    add_symbol_options(&options, &opener.symbols);
    add_log_options(&options, &opener.spelling);
    struct operands operands;
    TRY(parse_options(&import_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (!operands.count && !source)
        source = DEFAULT_PERF_DATA;
    TRY(choose_trace(operands, &source));
    return import_file(&opener, source, destination);
}

const struct cli_command import_command = {
    .name = "import",
    .summary = "Turn a perf.data file, or a PerfMon log, into a trace",
    .usage = "[perf.data] [-o FILE] [OPTIONS]",
    .description =
        "Reads what perf record wrote, on any machine, and names what cannot be carried\n"
        "over. The trace holds its own symbols, and so outlives the binaries. The other\n"
        "commands also take a perf.data directly. The same goes for a PDH-CSV or TSV log.",
    .examples = "  kerntide import perf.data -o run.tide\n"
                "  perf record -g -o - -- ./program | kerntide import -\n",
    .run = run,
};
