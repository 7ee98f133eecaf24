#include "analysis/absence.h"
#include "analysis/accounts.h"
#include "analysis/call_table.h"
#include "analysis/group.h"
#include "analysis/inclusive_table.h"
#include "analysis/module_calls.h"
#include "analysis/pmc/tables.h"
#include "analysis/system_summary.h"
#include "analysis/trigger_headline.h"
#include "analysis/workbook.h"
#include "base/parse.h"
#include "cli/input.h"

#define DEFAULT_TEXT_ROWS 40
#define DEFAULT_TEXT_ROWS_EACH 12 // Where there are several lists.
#define DEFAULT_MIN_PERCENT 0.5
#define IN_THE_VIEWER "a flame graph and a timeline"

// The overview is made to fit a screen.
#define DEFAULT_SCREEN_ROWS 24
#define DEFAULT_SCREEN_COLUMNS 80
#define MIN_OVERVIEW_ROWS 3 // Counts modules and functions together.
#define MAX_OVERVIEW_ROWS 32

struct report {
    struct input input;
    struct output output;
    struct grouping grouping;
    struct text_vector zoomed;
    bool tree, inclusive, system, no_inline, side_by_side, has_min_percent;
    const char *callers, *module_calls;
    double min_percent;
    struct answer answer;
};

static void report_deinit(struct report *report)
{
    answer_deinit(&report->answer);
    grouping_deinit(&report->grouping);
    vector_deinit(&report->zoomed);
    input_deinit(&report->input);
}

static struct error *option_keys(const char *text, void *target)
{
    return grouping_add_keys(target, text);
}

static struct error *option_bucket(const char *text, void *target)
{
    return parse_bucket_size(text, target);
}

static struct error *option_min_percent(const char *text, void *target)
{
    struct report *report = target;
    report->has_min_percent = true;
    return parse_percent(text, &report->min_percent);
}

static struct error *parse(struct report *report, int count, char **arguments, struct operands *ret)
{
    struct grouping *grouping = &report->grouping;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(
        &options,
        {"by", 0, "KEY,...",
         "Group by any of: process, command, service, thread, "
         "cpu, mode, source, module, function, line, bucket",
         option_keys, grouping},
        {"zoom", 0, "MODULE", "Only samples in this module, by function; repeatable",
         option_text_list, &report->zoomed},
        {"bucket", 0, "BYTES", "Group by address, in buckets of 4, 8, 16... bytes", option_bucket,
         &grouping->bucket_size},
        {"inline", 0, NULL, "Charge inlined code to its own function, not the host", option_flag,
         &grouping->innermost_inline},
        {"side-by-side", 0, NULL, "Give each source columns instead of rows, as text does",
         option_flag, &report->side_by_side},
        {"inclusive", 0, NULL, "Show each function's time with all that it calls, and its own",
         option_flag, &report->inclusive},
        {"tree", 0, NULL, "Show the call tree, from the roots down", option_flag, &report->tree},
        {"callers", 0, "FUNCTION", "Show who calls FUNCTION, or MODULE:FUNCTION", option_text,
         &report->callers},
        {"calls", 0, "MODULE", "Show who calls into MODULE, and what it calls", option_text,
         &report->module_calls},
        {"system", 0, NULL, "Show each CPU's time, and each process's", option_flag,
         &report->system},
        {"no-inline", 0, NULL, "Leave inlined calls out of a tree or --inclusive", option_flag,
         &report->no_inline},
        {"min-percent", 0, "N", "Leave out a tree's branches below N% (text: 0.5)",
         option_min_percent, report});
    add_input_options(&options, &report->input, &report->output);
    report->input.opener.is_about_samples = true;
    add_output_options(&options, &report->output);
    TRY(parse_options(&report_command, &options, OPTIONS_ANYWHERE, count, arguments, ret));

    bool is_flat = grouping->keys.count || grouping->bucket_size;
    if (is_flat + report->inclusive + report->tree + (report->callers != NULL) +
            (report->module_calls != NULL) + report->system >
        1)
        return error_usage(
            "--by or --bucket, --inclusive, --tree, --callers, --calls and --system are "
            "different reports; ask for one at a time");
    if (report->has_min_percent && !report->tree && !report->callers)
        return error_usage("--min-percent prunes --tree and --callers; shorten a table with --top");
    if (report->no_inline && grouping->innermost_inline)
        return error_usage("--inline and --no-inline contradict each other; give one");
    return NULL;
}

static struct error *add_calls(struct report *report)
{
    struct calls_request request = {report->callers, !report->no_inline, report->min_percent,
                                    output_row_limit(&report->output, 0)};
    enum output_format format = report->output.format;
    if (!report->has_min_percent && !report->output.has_top &&
        (format == FORMAT_TEXT || format == FORMAT_XLSX)) {
        request.min_percent = DEFAULT_MIN_PERCENT;
        request.brevity = format == FORMAT_TEXT ? CALLS_BRIEF : CALLS_BRIEF_IF_HUGE;
    }
    return add_call_table(&report->input.selection, &request, &report->answer);
}

// Programs get a row for each source, which keeps the columns' names the same for every trace.
static struct table *add_groups(struct report *report, const char *name, uint64_t top)
{
    const struct selection *selection = &report->input.selection;
    bool side_by_side = selection_spans_sources(selection) &&
                        !grouping_has_key(&report->grouping, "source") &&
                        (report->output.format == FORMAT_TEXT || report->side_by_side);
    return (side_by_side ? group_side_by_side : group_samples)(selection, &report->grouping, name,
                                                               top, &report->answer);
}

static void add_flat_profile(struct report *report)
{
    struct grouping *grouping = &report->grouping;
    if (grouping->bucket_size && !grouping_has_key(grouping, "bucket"))
        grouping_set_keys(grouping, "bucket");
    if (!grouping->keys.count)
        grouping_require_key(grouping, "function");
    // An address means nothing without its module, nor a function among several zoomed ones.
    size_t zoomed = report->zoomed.count;
    if (zoomed > 1 || (!zoomed && grouping_has_key(grouping, "bucket")))
        grouping_require_key(grouping, "module");
    add_groups(report, "samples", output_row_limit(&report->output, DEFAULT_TEXT_ROWS));
}

static void add_system(struct report *report)
{
    const struct input *input = &report->input;
    struct table *cpus = add_cpu_table(&input->selection, &report->answer);
    add_process_table(&input->selection, output_row_limit(&report->output, DEFAULT_TEXT_ROWS_EACH),
                      &report->answer);
    AUTO_FREE char *advice = absence_advice(input->model, "record with -a or --profile driver");
    if (cpus)
        report->answer.main_table = cpus;
    else
        answer_warn(&report->answer, "the trace has no account of each CPU; %s", advice);
}

// Returns how many rows the screen has left for two tables, after their headings, the summary, the
// warnings, the hint and a prompt.
static uint64_t overview_rows(const struct report *report)
{
    const struct answer *answer = &report->answer;
    const size_t table_frame_rows = 3;
    struct screen screen = output_screen(&report->output);
    size_t used = answer->headlines.count + 2 * table_frame_rows + 1;
    size_t columns = screen.columns ?: DEFAULT_SCREEN_COLUMNS;
    if (screen.rows) {
        vector_for_each (warning, &answer->warnings)
            used += (strlen("warning: ") + strlen(*warning) - 1) / columns + 1;
        used += (input_hint_width(&report->input, IN_THE_VIEWER) - 1) / columns + 1;
    }
    size_t rows = screen.rows ?: DEFAULT_SCREEN_ROWS;
    return minimum(maximum(rows, used + MIN_OVERVIEW_ROWS) - used, (size_t)MAX_OVERVIEW_ROWS);
}

static void add_overview(struct report *report)
{
    const struct selection *selection = &report->input.selection;
    struct grouping *grouping = &report->grouping;
    // Programs are given these too; people ask for them with --system.
    if (report->output.format == FORMAT_JSON && has_cpu_activity(selection->model))
        add_system(report);
    grouping_require_key(grouping, "module");
    uint64_t room = overview_rows(report), rows = output_row_limit(&report->output, (room + 2) / 4);
    struct table *modules = add_groups(report, "modules", rows);
    modules->omitted_hint = "see --by module";

    grouping_set_keys(grouping, "function");
    rows = output_row_limit(&report->output, room - minimum(table_row_count(modules), room - 1));
    add_groups(report, "samples", rows)->omitted_hint =
        "see --by function, --tree or --callers NAME";
}

static struct error *add_requested(struct report *report)
{
    if (report->inclusive || report->tree || report->callers || report->module_calls ||
        report->system)
        add_mixed_sources_warning(&report->input.selection, report->output.format == FORMAT_TEXT,
                                  &report->answer);
    if (report->tree || report->callers)
        return add_calls(report);
    if (report->inclusive) {
        add_inclusive_table(&report->input.selection, !report->no_inline,
                            output_row_limit(&report->output, DEFAULT_TEXT_ROWS), &report->answer);
        return NULL;
    }
    if (report->module_calls)
        return add_module_calls(&report->input.selection, report->module_calls,
                                output_row_limit(&report->output, DEFAULT_TEXT_ROWS_EACH),
                                &report->answer);
    // A workbook has the overview, the system, zooms and buckets in any case.
    bool is_workbook = report->output.format == FORMAT_XLSX;
    if (report->grouping.keys.count ||
        (!is_workbook && (report->grouping.bucket_size || report->zoomed.count) && !report->system))
        add_flat_profile(report);
    else if (!is_workbook)
        (report->system ? add_system : add_overview)(report);
    return NULL;
}

// Counters that were read on events stand in for samples, and otherwise leave them the screen.
static void add_counts(struct report *report, bool is_overview, enum pmc_key key)
{
    const struct input *input = &report->input;
    struct answer *answer = &report->answer;
    struct table *of_samples = answer->main_table;
    bool stands_in = holds_only_counts(input->model);
    uint64_t rows =
        output_row_limit(&report->output, is_overview ? DEFAULT_TEXT_ROWS_EACH : DEFAULT_TEXT_ROWS);
    if (is_overview && (stands_in || report->output.format != FORMAT_TEXT)) {
        add_pmc_tables(&input->selection, "pmc_", rows, answer);
    } else if (stands_in && key != PMC_KEY_COUNT) {
        table_truncate(add_pmc_table(&input->selection, key, "pmc_", answer), rows);
    } else {
        if (stands_in)
            answer_warn(
                answer,
                "there are counts, but no samples; see: kerntide pmc %s, or record with -e too",
                input->path);
        return;
    }
    add_pmc_warnings(&input->selection, answer);
    if (!stands_in)
        answer->main_table = of_samples;
}

// PMC_KEY_COUNT unless --by has one key, and counts have it too.
static enum pmc_key key_for_counts(const struct grouping *grouping)
{
    for (enum pmc_key key = 0; key < PMC_KEY_COUNT; key++)
        if (grouping->keys.count == 1 && grouping_has_key(grouping, pmc_key_names[key]))
            return key;
    return PMC_KEY_COUNT;
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(report_deinit) struct report report = {0};
    struct input *input = &report.input;
    struct operands operands;
    TRY(parse(&report, count, arguments, &operands));
    vector_for_each (module, &report.zoomed)
        vector_push(&input->filter.modules, *module);
    TRY(input_open(input, operands, &report.output));

    // In a workbook, --zoom chooses sheets; the rest of it is of every module.
    bool is_workbook = report.output.format == FORMAT_XLSX;
    CLEANUP(selection_deinit) struct selection unzoomed = {0};
    if (is_workbook) {
        input->filter.modules.count = 0;
        TRY(selection_init(&unzoomed, input->model, &input->filter));
    }
    const struct selection *whole = is_workbook ? &unzoomed : &input->selection;
    add_summary(whole, &report.answer)->hidden = true;
    // The cause may quote an event of any process.
    if (is_workbook ? !whole->narrows : !(whole->narrows & NARROWS_TIME))
        add_trigger_headline(input->model, &report.answer);
    add_warnings(whole, input->path, &report.answer);
    bool is_overview = !report.grouping.keys.count && !report.grouping.bucket_size &&
                       !report.zoomed.count && !report.tree && !report.callers &&
                       !report.module_calls && !report.system && !report.inclusive;
    enum pmc_key key = key_for_counts(&report.grouping);
    TRY(add_requested(&report));
    struct workbook_request workbook = {&report.zoomed, report.grouping.bucket_size,
                                        output_row_limit(&report.output, 0)};
    if (is_workbook)
        TRY(add_workbook(whole, &workbook, &report.answer));
    if (input->model->pmc.sources.count)
        add_counts(&report, is_overview, key);
    return input_show(input, &report.output, &report.answer, IN_THE_VIEWER);
}

const struct cli_command report_command = {
    .name = "report",
    .summary = "Show where the time went: tables, call trees, callers",
    .usage = "[TRACE] [OPTIONS]",
    .description =
        "Without options, shows the summary, the top modules and the top functions of\n"
        "TRACE (" DEFAULT_TRACE "). Percentages are of the samples that pass the filters.",
    .examples = "  kerntide report\n"
                "  kerntide report --by thread,function --from 2s --to 3s\n"
                "  kerntide report --zoom libc --bucket 16\n"
                "  kerntide report --inclusive\n"
                "  kerntide report --callers malloc\n"
                "  kerntide report --zoom mydriver -o mydriver.xlsx\n",
    .run = run,
};
