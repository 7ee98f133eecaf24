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

// Past this, loading the new trace to warn of its symbols would take more memory than the import.
#define MAX_LOADED_ROWS 4000000

// Says only what the headers of its chunks and its definitions tell. It takes over `reader`.
static void say_how_large(struct trace_reader *reader, const char *path, uint64_t samples)
{
    CLEANUP(model_destroyp) struct model *model = model_create_bare(reader);
    CLEANUP(answer_deinit) struct answer answer = {0};
    add_trace_warnings(model, &answer);
    output_warnings(&answer);
    AUTO_FREE char *word = shell_word(path);
    say("%s sample%s, %s; next: kerntide info %s", format_count(samples).text, plural(samples),
        format_size(model_health(model).file_size).text, word);
}

static struct error *say_what_it_holds(int fd, const char *path)
{
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    TRY(trace_reader_create(fd, path, &reader));
    uint64_t rows = 0, samples = 0;
    for (struct trace_chunk chunk; trace_reader_next_chunk(reader, &chunk);) {
        rows += chunk.header.rows;
        samples += chunk.header.table == TRACE_SAMPLES ? chunk.header.rows : 0;
    }
    trace_reader_rewind(reader);
    if (samples && rows > MAX_LOADED_ROWS) {
        say_how_large(take_pointer(reader), path, samples);
        return NULL;
    }
    unsigned unneeded = samples ? MODEL_EVENT_COUNT : MODEL_OTHER_ROWS;
    CLEANUP(model_destroyp)
    struct model *model = model_create(take_pointer(reader), MODEL_WHOLE & ~unneeded);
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
    if (holds_only_events(model)) {
        add_trace_warnings(model, &answer);
        output_warnings(&answer);
        say("%s event%s, %s; next: kerntide events %s --summary, or kerntide view %s",
            format_count(model->event_count).text, plural(model->event_count),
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

struct error *import_files(struct trace_opener *opener, const char *const *sources, size_t count,
                           const char *destination)
{
    for (size_t i = 0; i < count; i++)
        TRY(check_not_overwritten(sources[i], destination));
    TRY(trace_opener_start(opener));

    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    TRY(output_file_init(&file, destination));
    if (!file.temporary_path)
        return error_usage("-o %s is not a regular file; name one", destination);
    TRY(trace_opener_import(opener, sources, count, file.fd));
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
    add_opener_options(&options, &opener);
    add_log_options(&options, &opener.spelling);
    struct operands operands;
    TRY(parse_options(&import_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (!operands.count && !source)
        source = DEFAULT_PERF_DATA;
    if (operands.count > 1 && !source)
        return import_files(&opener, (const char *const *)operands.items, (size_t)operands.count,
                            destination);
    TRY(choose_trace(operands, &source));
    return import_files(&opener, &source, 1, destination);
}

const struct cli_command import_command = {
    .name = "import",
    .summary = "Turn a perf.data, a Windows .etl or a PerfMon log into a trace",
    .usage = "[perf.data | FILE.etl...] [-o FILE] [OPTIONS]",
    .description =
        "Reads what perf record wrote, on any machine, and names what cannot be carried\n"
        "over. The trace holds its own symbols, and so outlives the binaries. The other\n"
        "commands also take a perf.data directly. The same goes for a PDH-CSV or TSV log,\n"
        "and for an .etl or .etl.zip. Several .etl files of one recording are merged.",
    .examples = "  kerntide import perf.data -o run.tide\n"
                "  kerntide import kernel.etl user.etl --symbols pdbs -o run.tide\n"
                "  perf record -g -o - -- ./program | kerntide import -\n",
    .run = run,
};
