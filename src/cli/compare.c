#include "analysis/compare/further_sources.h"
#include "analysis/compare/probe_comparison.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/record_options.h"
#include "cli/repeated_runs.h"
#include "cli/runs_by_turns.h"
#include "cli/session_label.h"
#include "select/probe_passes.h"

#define DEFAULT_TEXT_ROWS 20
#define DEFAULT_TEXT_INPUTS 8

enum subject {
    SUBJECT_UNDECIDED,
    SUBJECT_SAMPLES,
    SUBJECT_PROBES,
};

struct compare {
    size_t extracts; // Among the inputs.
    struct trace_opener opener;
    struct filter filter;
    struct grouping grouping;
    struct output output;
    struct text_vector operands, paths;
    size_t first_new_operand;
    struct turns_request turns;
    struct versus_request versus;
    bool has_vs, has_limit;
    double limit_percent;
    enum subject subject;
    struct comparison comparison;
    struct further_sources further;
    struct probe_comparison probes;
    struct answer answer;
};

static void compare_deinit(struct compare *compare)
{
    answer_deinit(&compare->answer);
    probe_comparison_deinit(&compare->probes);
    further_sources_deinit(&compare->further);
    comparison_deinit(&compare->comparison);
    vector_deinit(&compare->paths);
    vector_deinit(&compare->operands);
    grouping_deinit(&compare->grouping);
    filter_deinit(&compare->filter);
    trace_opener_deinit(&compare->opener);
}

static struct error *add_operand(const char *text, void *target)
{
    struct compare *compare = target;
    vector_push(&compare->operands, text);
    return NULL;
}

static struct error *option_vs(const char *text, void *target)
{
    struct compare *compare = target;
    if (compare->has_vs)
        return error_usage("there can be only two sides; give it once");
    compare->has_vs = true;
    compare->first_new_operand = compare->operands.count;
    return NULL;
}

static struct error *option_limit(const char *text, void *target)
{
    struct compare *compare = target;
    compare->has_limit = true;
    return parse_percent(text, &compare->limit_percent);
}

static struct error *option_drift(const char *text, void *target)
{
    struct versus_request *versus = target;
    versus->has_drift = true;
    return parse_percent(text, &versus->drift_percent);
}

static struct error *option_keys(const char *text, void *target)
{
    struct compare *compare = target;
    struct grouping *grouping = &compare->grouping;
    if (text_equal(text, "probe")) {
        compare->subject = SUBJECT_PROBES;
        return NULL;
    }
    if (strstr(text, "probe"))
        return error_usage("probes are matched by name alone; give --by probe, and narrow it with "
                           "--probe, --pid or --tid");
    TRY(grouping_add_keys(grouping, text));
    vector_for_each (key, &grouping->keys)
        if ((*key)->type != COLUMN_TEXT)
            return error_usage("a %s is not the same thing from one trace to the next; compare by "
                               "module, function or line",
                               (*key)->name);
    return NULL;
}

static struct error *choose_subject(struct compare *compare)
{
    bool of_samples =
        compare->grouping.keys.count || compare->filter.modules.count || compare->filter.source;
    bool of_probes = compare->subject == SUBJECT_PROBES || compare->probes.names.count;
    if (of_samples && of_probes)
        return error_usage(
            "--zoom, --source and the other keys of --by are for samples; leave them "
            "out to compare probes");
    compare->subject = of_probes    ? SUBJECT_PROBES
                       : of_samples ? SUBJECT_SAMPLES
                                    : SUBJECT_UNDECIDED;
    if (!compare->grouping.keys.count)
        grouping_set_keys(&compare->grouping, "function");
    return NULL;
}

// `rest` is what follows "--".
static struct error *take_commands(struct compare *compare, struct operands rest)
{
    struct turns_request *turns = &compare->turns;
    if (!compare->has_vs || compare->first_new_operand || compare->operands.count != 1 ||
        !*compare->operands.items[0])
        return error_usage("--run takes two commands, each in quotes, and no traces: kerntide "
                           "compare --run 'OLD' --vs 'NEW'");
    if (turns->count > MAX_TURNS)
        return error_usage("--repeat is too high; give at most %d", MAX_TURNS);
    turns->commands[1] = compare->operands.items[0];
    turns->count = turns->count ?: DEFAULT_TURNS;
    turns->record_options = rest;
    turns->with_probes = compare->subject == SUBJECT_PROBES;
    turns->ignores_failure = compare->comparison.ignores_failure;
    compare->versus.first_new = turns->count;
    audience_make_private(&compare->output.audience);
    return NULL;
}

static struct error *take_traces(struct compare *compare, struct operands rest)
{
    if (compare->turns.count || compare->turns.folder)
        return error_usage("--repeat and --save are for --run; leave them out to compare traces");
    for (size_t i = 0; i < rest.count; i++)
        vector_push(&compare->operands, rest.items[i]);
    for (size_t i = 0; i < compare->operands.count; i++) {
        if (i == compare->first_new_operand)
            compare->versus.first_new = compare->paths.count;
        expand_repeated_runs(compare->operands.items[i], &compare->answer.arena, &compare->paths);
    }
    if (compare->has_vs && !compare->versus.first_new)
        return error_usage("--vs needs traces on both sides: kerntide compare OLD... --vs NEW...");
    if (compare->paths.count < 2)
        return error_usage("name at least two traces: kerntide compare OLD.tide NEW.tide");
    if (compare->has_limit && !compare->has_vs)
        return error_usage("--fail-above needs to know which runs are new; put --vs before them");
    vector_for_each (path, &compare->paths)
        TRY(output_add_input(&compare->output, *path));
    return NULL;
}

static struct error *option_session(const char *name, void *target)
{
    struct compare *compare = target;
    const char *label;
    return make_session_label(name, &compare->opener.arena, &label) ?: add_operand(label, compare);
}

static struct error *parse(struct compare *compare, int count, char **arguments)
{
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options,
                {"vs", 0, NULL,
                 "The traces before it are runs of the old program, and those after it are runs "
                 "of the new. With --run, the new command follows it",
                 option_vs, compare},
                {"run", 0, "COMMAND",
                 "Record this old shell command and the new one by turns, and compare those runs",
                 option_text, &compare->turns.commands[0]},
                {"repeat", 0, "N", "With --run, how often each command runs (10)", option_repeat,
                 &compare->turns.count},
                {"save", 0, "DIR", "With --run, keep the runs as DIR/old.tide and DIR/new.tide",
                 option_text, &compare->turns.folder},
                {"by", 0, "KEY,...",
                 "Match by function (the default), module, line, process, thread, service or mode; "
                 "or by probe",
                 option_keys, compare},
                {"probe", 0, "NAME", "Compare only this probe; may be repeated", option_text_list,
                 &compare->probes.names},
                {"zoom", 0, "MODULE", "Only samples in this module", option_text_list,
                 &compare->filter.modules},
                {"fail-above", 0, "PERCENT",
                 "Exit with 3 if the CPU time, the elapsed time or any probe is surely slower by "
                 "more than this",
                 option_limit, compare},
                {"ignore-failure", 0, NULL,
                 "Judge runs even if their command failed or was interrupted", option_flag,
                 &compare->comparison.ignores_failure},
                {"drift", 0, "PERCENT",
                 "How far the machine's speed may wander between the two sides, as a standard "
                 "deviation (1, or 0 for runs that were recorded by turns)",
                 option_drift, &compare->versus},
                {OPERAND, 0, NULL, NULL, add_operand, compare});
    add_session_option(&options, option_session, compare);
    add_filter_options(&options, &compare->filter);
    compare->opener.filter = &compare->filter;
    add_arguments_option(&options, &compare->output);
    add_opener_options(&options, &compare->opener);
    add_output_options(&options, &compare->output);
    struct operands rest;
    TRY(parse_options(&compare_command, &options, OPTIONS_IN_ORDER, count, arguments, &rest));
    TRY(choose_subject(compare));
    TRY((compare->turns.commands[0] ? take_commands : take_traces)(compare, rest));
    return check_filter(&compare->filter) ?: output_check(&compare->output);
}

// A run that did not do its work takes less time, and must not be taken for a faster one.
static struct error *check_run(const struct compare *compare, const struct model *model,
                               const char *name)
{
    if (!compare->has_vs || compare->comparison.ignores_failure)
        return NULL;
    TRY(check_run_succeeded(model, name));
    return compare->has_limit ? check_run_finished(model, name) : NULL;
}

static struct error *add_input(struct compare *compare, const char *path, const char *name)
{
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    TRY(trace_opener_open(&compare->opener, path, &reader));
    CLEANUP(model_destroyp) struct model *model = model_create(take_pointer(reader), MODEL_WHOLE);
    TRY(check_run(compare, model, name));
    if (compare->subject == SUBJECT_UNDECIDED && (model->samples.count || model->probes.count))
        compare->subject = model->samples.count ? SUBJECT_SAMPLES : SUBJECT_PROBES;
    CLEANUP(selection_deinit) struct selection selection = {0};
    struct error *err = selection_init(&selection, model, &compare->filter);
    if (err)
        return error_context(err, "%s", name);
    if (compare->subject == SUBJECT_PROBES)
        TRY(selection_recount_probes(&selection, model));
    output_withhold(&compare->output, model, &selection);
    compare->extracts += model->extract.narrows != 0;
    if (model->extract.narrows)
        answer_warn_of_input(&compare->answer, name,
                             arena_format(&compare->answer.arena,
                                          "it is an extract, and only this part of its run is "
                                          "compared: %s",
                                          model->extract.filter));
    if (compare->subject == SUBJECT_PROBES)
        return probe_comparison_add(&compare->probes, name, &selection, &compare->answer);
    bool was_narrowed = compare->comparison.is_narrowed;
    TRY(comparison_add(&compare->comparison, name, &selection, &compare->answer));
    // A timer's samples are those of the whole run, so naming it selects no part.
    if (selection.source && model->sources.items[selection.source].is_timer &&
        model->sources.items[selection.source].kind == KIND_SAMPLES &&
        selection.narrows == NARROWS_SOURCES)
        compare->comparison.is_narrowed = was_narrowed;
    further_sources_add(&compare->further, &compare->comparison, &selection);
    return NULL;
}

// Every file is tried, so that all the bad ones are named at once.
static struct error *add_inputs(struct compare *compare, const struct text_vector *paths,
                                const struct text_vector *names)
{
    size_t unreadable = 0;
    TRY(trace_opener_start(&compare->opener));
    for (size_t i = 0; i < paths->count; i++) {
        struct error *err = add_input(compare, paths->items[i], names->items[i]);
        if (err)
            say_error(err);
        unreadable += err != NULL;
        error_destroy(err);
    }
    if (!unreadable && compare->has_limit && compare->extracts && compare->extracts < paths->count)
        return error_failure("--fail-above cannot hold extracts against whole runs; extract the "
                             "same part of every run");
    if (!unreadable)
        return NULL;
    return error_failure(
        "nothing was compared, as %zu of the %zu inputs cannot be used; mend or leave out %s",
        unreadable, paths->count, unreadable == 1 ? "that one" : "those");
}

static struct error *record_inputs(struct compare *compare, int *status)
{
    CLEANUP(runs_by_turns_deinit) struct runs_by_turns runs = {0};
    TRY(runs_by_turns_init(&runs, &compare->turns, &compare->answer.arena, status));
    return add_inputs(compare, &runs.paths, &runs.labels);
}

static void add_inputs_table(struct compare *compare)
{
    struct table *inputs =
        add_input_table(&compare->comparison, compare->versus.first_new, &compare->answer);
    inputs->hidden = compare->has_vs;
    if (compare->output.format == FORMAT_TEXT && !(compare->output.has_top && !compare->output.top))
        table_truncate(inputs, DEFAULT_TEXT_INPUTS);
}

static struct error *compare_samples(struct compare *compare, struct slowdown *ret)
{
    comparison_finish(&compare->comparison, &compare->answer);
    add_inputs_table(compare);
    if (compare->has_vs)
        TRY(add_versus(&compare->comparison, compare->versus, &compare->answer, ret));
    else
        add_side_by_side(&compare->comparison, &compare->answer);
    return add_further_sources(
        &compare->further, &compare->comparison, compare->has_vs ? &compare->versus : NULL,
        output_row_limit(&compare->output, DEFAULT_TEXT_ROWS), &compare->answer);
}

static struct error *compare_probes(struct compare *compare, struct slowdown *ret)
{
    struct answer *answer = &compare->answer;
    compare->comparison.grouping = NULL;
    TRY(probe_comparison_finish(&compare->probes, answer));
    add_inputs_table(compare);
    if (compare->has_vs)
        add_probes_versus(&compare->probes, compare->versus,
                          output_row_limit(&compare->output, DEFAULT_TEXT_ROWS), answer, ret);
    else
        add_probes_side_by_side(&compare->probes, answer);
    return NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(compare_deinit) struct compare compare = {0};
    struct answer *answer = &compare.answer;
    TRY(parse(&compare, count, arguments));
    compare.comparison.grouping = &compare.grouping;
    compare.probes.common = &compare.comparison;
    compare.opener.names_only = !grouping_has_key(&compare.grouping, "line");
    TRY(compare.turns.commands[0] ? record_inputs(&compare, status)
                                  : add_inputs(&compare, &compare.paths, &compare.paths));
    struct slowdown slowdown = {0};
    TRY((compare.subject == SUBJECT_PROBES ? compare_probes : compare_samples)(&compare,
                                                                               &slowdown));
    table_truncate(answer->main_table, output_row_limit(&compare.output, DEFAULT_TEXT_ROWS));
    TRY(output_answer(&compare.output, answer));

    if (compare.has_limit && slowdown.low_percent > compare.limit_percent) {
        say("%s is at least %.1f%% slower, which is above --fail-above %g", slowdown.what,
            slowdown.low_percent, compare.limit_percent);
        *status = EXIT_REGRESSION;
    }
    return NULL;
}

const struct cli_command compare_command = {
    .name = "compare",
    .summary = "Set traces side by side, or test whether a change helped",
    .usage = "(TRACE... [--vs TRACE...] | --run OLD --vs NEW) [OPTIONS]",
    .description =
        "Sets any number of traces or perf.data files side by side, matched by name. With\n"
        "--vs, each side is repeated runs of one program, and each row gets its change,\n"
        "an interval and a verdict. A name given to record --repeat stands for its runs.\n"
        "Traces with probes and no samples are compared by probe. A run whose command\n"
        "failed gets no verdict, and the exit status is then 1. With --run, options of\n"
        "record can follow --.",
    .examples = "  kerntide compare laptop.tide server.tide --by module\n"
                "  kerntide compare --run './old input' --vs './new input' --fail-above 5\n"
                "  kerntide record --repeat 8 -o old.tide -- ./old\n"
                "  kerntide record --repeat 8 -o new.tide -- ./new\n"
                "  kerntide compare old.tide --vs new.tide --fail-above 5\n"
                "  kerntide compare old.tide --vs new.tide --probe parse\n",
    .run = run,
};
