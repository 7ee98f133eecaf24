#include <sys/resource.h>

#include "analysis/accounts.h"
#include "base/text.h"
#include "cli/classic/kernrate_options.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/recorder.h"
#include "model/recorder.h"
#include "os/file.h"
#include "system/perf_access.h"
#include "trace_file/input_file.h"

#define HIGH_PRIORITY (-15)

static void put_source(struct table *table, const char *name, uint64_t interval, const char *event)
{
    table_text_copy(table, "name", 0, name);
    table_heading(table, "Source");
    table_id(table, "events_per_hit", 0, interval);
    table_heading(table, "Events per hit");
    table_text(table, "event", 0, event);
    table_heading(table, "Event");
    table_end_row(table);
}

static struct error *put_working_sources(const struct pmu_additions *additions, struct table *table)
{
    CLEANUP(pmu_catalog_destroyp) struct pmu_catalog *catalog = NULL;
    AUTO_VECTOR struct text_vector names = {0};
    TRY(pmu_catalog_create(additions, &catalog));
    TRY(pmu_catalog_names(catalog, PMU_NAMES_COMMON | PMU_NAMES_STORED, &names));
    vector_for_each (name, &names) {
        const struct pmu_event *source;
        struct error *refusal =
            pmu_catalog_find(catalog, *name, &source) ?: pmu_event_check(source, PMU_SAMPLE);
        if (!refusal && !text_equal(source->unit, "ns"))
            put_source(table, *name, source->default_interval,
                       source->encodings.items->takes_counter ? "counted by the CPU"
                                                              : "counted by the kernel");
        error_destroy(refusal);
    }
    return NULL;
}

static struct error *list_sources(const struct kernrate_options *options)
{
    CLEANUP(answer_deinit) struct answer answer = {0};
    struct table *table = answer_add_table(&answer, "sources");
    put_source(table, "Time", options->record.plan.timer_period_ns / KERNRATE_EVENT_NS,
               "100 ns of CPU time");
    TRY(put_working_sources(&options->record.plan.pmu.additions, table));
    struct error *refusal = perf_check_user_sampling();
    if (refusal)
        answer_warn(&answer, "%s", refusal->message);
    error_destroy(refusal);
    return output_answer(&options->output, &answer);
}

static struct error *record(const struct kernrate_options *options, struct model **ret)
{
    CLEANUP(output_file_deinit) struct output_file file = {.fd = -1, .path = "the trace"};
    if (options->record.path)
        TRY(output_file_init(&file, options->record.path));
    else
        TRY(file_create_in_memory("trace", &file.fd));
    struct recorder_result result;
    CLEANUP(signals_deinit) struct signals signals = {.fd = -1};
    TRY(signals_init(&signals));
    TRY(run_recorder(&options->record, &file, &signals, RECORDER_THEN_REPORTS, &result));
    if (options->high_priority && setpriority(PRIO_PROCESS, 0, HIGH_PRIORITY) < 0)
        say_warning("-f: only root may raise its priority, so the results are processed as usual");

    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    TRY(trace_reader_create(file.fd, file.path, &reader));
    *ret = model_create(take_pointer(reader), MODEL_WHOLE);
    return NULL;
}

static struct error *load(const struct kernrate_options *options, struct model **ret)
{
    CLEANUP(trace_opener_deinit) struct trace_opener opener = {.names_only = true};
    vector_for_each (directory, &options->record.symbols.directories)
        vector_push(&opener.symbols.directories, *directory);
    TRY(trace_opener_start(&opener));
    struct trace_reader *reader;
    TRY(trace_opener_open(&opener, options->input, &reader));
    *ret = model_create(reader, MODEL_WHOLE);
    return NULL;
}

static void add_heading(const struct model *model, char **arguments, struct answer *answer)
{
    AUTO_VECTOR struct buffer line = {0};
    for (; *arguments; arguments++)
        buffer_printf(&line, " %s", *arguments);
    answer_headline(answer, "Machine: %s; %s CPU%s; %s%s",
                    model_property(model, "cpu_model") ?: "unknown model",
                    model_property(model, "cpu_count") ?: "",
                    plural(model_number_property(model, "cpu_count", 0)),
                    advice_by_recorder(model, "Linux ", ""), model_property(model, "kernel") ?: "");
    answer_headline(answer, "Command line:%s", buffer_text(&line));
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(kernrate_options_deinit) struct kernrate_options options = {0};
    TRY(kernrate_options_parse(&options, count, arguments));
    if (options.list_sources)
        return list_sources(&options);

    CLEANUP(model_destroyp) struct model *model = NULL;
    CLEANUP(selection_deinit) struct selection selection = {0};
    CLEANUP(answer_deinit) struct answer answer = {0};
    TRY((options.input ? load : record)(&options, &model));
    TRY(selection_init(&selection, model, NULL));
    if (options.input)
        output_withhold(&options.output, model, &selection);
    add_heading(model, arguments, &answer);
    add_summary(&selection, &answer)->hidden = true;
    add_warnings(&selection, options.input ?: options.record.path ?: "FILE", &answer);
    if (!options.record.path && !options.input)
        answer_headline(&answer, "The trace was not kept; -yr FILE keeps it");
    struct error *unknown_module = add_kernrate_report(&selection, &options.report, &answer);
    struct error *err = output_answer(&options.output, &answer);
    if (err)
        error_destroy(unknown_module);
    return err ?: unknown_module;
}

const struct cli_command kernrate_command = {
    .name = "kernrate",
    .summary = "Record and report as Windows' Kernrate does, with its options",
    .usage = "[OPTIONS]",
    .description = "Samples the whole system, or the processes given with -p or -n, and prints\n"
                   "Kernrate's report. For KrView's workbook, keep the trace with -yr, and run\n"
                   "kerntide report FILE -o FILE.xlsx.",
    .examples = "  sudo kerntide kernrate -v 3 -b 4 -f -m -ts -yr baseline.kv\n"
                "  sudo kerntide kernrate -s 10 -j ~/mydriver -z mydriver\n"
                "  sudo kerntide kernrate -s 10 -i CacheMisses 10000 -z mydriver\n"
                "  kerntide kernrate --input run.etl -a -j pdbs -z mydriver\n",
    .run = run,
};
