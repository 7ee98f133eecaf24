// These options are words with one dash, and -i takes one value or two, so getopt cannot read them.
#include "cli/classic/kernrate_options.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

#include "analysis/keys.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "plan/profiles.h"

// A rate counts Kernrate's events of 100 ns: from 100 kHz, the kernel's limit, down to 1 Hz.
#define MIN_RATE 100
#define MAX_RATE 10000000

static struct error *option_rate(const char *text, void *target)
{
    uint64_t rate;
    TRY(parse_count(text, &rate));
    if (rate < MIN_RATE || rate > MAX_RATE)
        return error_usage("%s is out of range; give from %d to %d events of 100 ns for each hit",
                           text, MIN_RATE, MAX_RATE);
    *(uint64_t *)target = rate * KERNRATE_EVENT_NS;
    return NULL;
}

static struct error *option_bucket(const char *text, void *target)
{
    return parse_bucket_size(text, target);
}

static struct error *option_verbosity(const char *text, void *target)
{
    static const char *const levels[] = {"0", "1", "2", "3"};
    unsigned level;
    TRY(parse_choice(text, levels, ARRAY_COUNT(levels), &level));
    *(unsigned *)target |= level;
    return NULL;
}

// The text is a search path, so a missing folder is no reason to give up a recording.
static struct error *option_symbol_path(const char *text, void *target)
{
    struct kernrate_options *options = target;
    char *rest = arena_copy_text(&options->arena, text);
    for (const char *directory; (directory = strsep(&rest, ";"));) {
        if (access(directory, R_OK) == 0)
            vector_push(&options->record.symbols.directories, directory);
        else if (*directory)
            say_warning("-j: there is no folder %s, so no symbols will come from it", directory);
    }
    return NULL;
}

static struct error *option_name(const char *text, void *target)
{
    struct kernrate_options *options = target;
    if (options->record.plan.process_name)
        return error_usage("only one name can be given; name further processes with -p alone");
    return option_text(text, &options->record.plan.process_name);
}

static void list_options(struct kernrate_options *kernrate, struct cli_options *options)
{
    struct kernrate_request *report = &kernrate->report;
    struct plan *plan = &kernrate->record.plan;
    add_options(
        options,
        {"-a", 0, NULL, "Show user mode too; the default is the kernel alone", option_flag,
         &report->user_mode},
        {"-b", 0, "BYTES", "Show zoomed modules by bucket: 4, 8, 16...", option_bucket,
         &report->bucket_size},
        {"-f", 0, NULL, "Process the results at high priority", option_flag,
         &kernrate->high_priority},
        {"-i", 0, "[SOURCE] RATE",
         "Events for each hit. Time's are of 100 ns (10030, or 997 Hz); any other source is "
         "sampled beside it",
         option_rate, &plan->timer_period_ns},
        {"-j", 0, "PATH", "Folders of symbols, separated by semicolons", option_symbol_path,
         kernrate},
        {"-l", 0, NULL, "List the sources, and stop", option_flag, &kernrate->list_sources},
        {"-m", 0, NULL, "Show each table per CPU too", option_flag, &report->per_cpu},
        {"-n", 0, "NAME", "Sample only the processes of this name, in both modes", option_name,
         kernrate},
        {"-p", 0, "PID", "Sample only this process, in both modes", option_id_list, &plan->pids},
        {"-s", 0, "SECONDS", "Stop after this long; otherwise at Ctrl-C", option_duration,
         &plan->duration_ns},
        {"-t", 0, NULL, "The same as -ts", option_flag, &report->processes},
        {"-ts", 0, NULL, "Show each process's user and kernel time, and service", option_flag,
         &report->processes},
        {"-v", 0, "LEVEL", "1: symbol files and shares of all CPU time; 2: buckets; 3: both",
         option_verbosity, &report->verbosity},
        {"-yr", 0, "FILE", "Keep the trace in FILE, for kerntide report", option_text,
         &kernrate->record.path},
        {"-z", 0, "MODULE", "Show this module by function; may be repeated", option_text_list,
         &report->zoomed},
        {"--input", 0, "FILE", "Report on this trace, perf.data or .etl, and record nothing",
         option_text, &kernrate->input},
        {"--format", 0, "FORMAT", "text (the default), json, csv or xlsx", option_format,
         &kernrate->output},
        {"--output", 0, "FILE", "Write the report to FILE", option_output_path, &kernrate->output});
}

static const struct cli_option *find_option(const struct cli_options *options, const char *name)
{
    vector_for_each (option, options)
        if (strcasecmp(option->name, name) == 0)
            return option;
    return NULL;
}

// Pasted command lines lose their dashes, or get a word processor's, or have Windows' slashes.
static struct error *unknown_word(const struct cli_options *options, const char *word)
{
    const char *letters = word;
    while (*letters && !isalnum((unsigned char)*letters))
        letters++;
    AUTO_FREE char *dashed = text_format("-%s", letters);
    const struct cli_option *meant = find_option(options, dashed);
    if (meant)
        return error_usage("'%s' is not an option; did you mean %s?", word, meant->name);
    return error_usage("'%s' is not an option; kerntide kernrate --help lists them", word);
}

static struct error *find_working_source(struct pmu_catalog *catalog, const char *name,
                                         const struct pmu_event **ret)
{
    struct error *err = pmu_catalog_find(catalog, name, ret) ?: pmu_event_check(*ret, PMU_SAMPLE);
    if (!err)
        return NULL;
    err->kind = ERROR_USAGE;
    return error_advice(err, "-l lists those that work");
}

// `rate` is NULL for the source's default.
static struct error *add_source(struct pmu_requests *requests, const char *name, const char *rate)
{
    CLEANUP(pmu_catalog_destroyp) struct pmu_catalog *catalog = NULL;
    const struct pmu_event *source;
    TRY(pmu_catalog_create(&requests->additions, &catalog));
    TRY(find_working_source(catalog, name, &source));
    uint64_t interval = 0;
    if (rate)
        TRY(parse_count(rate, &interval) ?: pmu_event_check_interval(source, interval));
    pmu_requests_sample(requests, name, interval);
    if (requests->sampled.count >= MAX_SOURCES_SIDE_BY_SIDE)
        return error_usage("the report has room for %d sources besides Time; leave some out, or "
                           "use kerntide record -e",
                           MAX_SOURCES_SIDE_BY_SIDE - 1);
    return NULL;
}

static struct error *read_words(struct kernrate_options *kernrate,
                                const struct cli_options *options, char **words)
{
    while (*words) {
        const char *word = *words++;
        if (text_equal(word, "--help") || text_equal(word, "-h") || text_equal(word, "-?"))
            exit_with_help(&kernrate_command, options);
        const struct cli_option *option =
            find_option(options, text_equal(word, "-o") ? "--output" : word);
        if (!option)
            return unknown_word(options, word);
        if (option->parse == option_rate && *words && isalpha((unsigned char)**words)) {
            const char *source = *words++;
            if (strcasecmp(source, "Time") != 0) {
                const char *rate = *words && isdigit((unsigned char)**words) ? *words++ : NULL;
                struct error *err = add_source(&kernrate->record.plan.pmu, source, rate);
                if (err)
                    return error_context(err, "-i");
                continue;
            }
        }
        if (option->value_name && !*words)
            return error_usage("%s needs a value; write %s %s", word, option->name,
                               option->value_name);
        struct error *err = option->parse(option->value_name ? *words++ : NULL, option->target);
        if (err)
            return error_context(err, "%s", option->name);
    }
    return NULL;
}

struct error *kernrate_options_parse(struct kernrate_options *kernrate, int count, char **arguments)
{
    AUTO_VECTOR struct cli_options options = {0};
    list_options(kernrate, &options);
    TRY(read_words(kernrate, &options, arguments + 1));

    struct plan *plan = &kernrate->record.plan;
    if (kernrate->input) {
        if (plan_has_target(plan) || plan->duration_ns || kernrate->record.path)
            return error_usage(
                "-p, -n, -s and -yr say what to record, and --input records nothing; "
                "leave them out, or select with: kerntide extract");
        TRY(output_add_input(&kernrate->output, kernrate->input));
        return output_check(&kernrate->output);
    }
    plan->whole_system = !plan_has_target(plan);
    plan->no_children = !plan->whole_system && !plan->command;
    plan->machine_activity = true;
    kernrate->report.user_mode |= !plan->whole_system;
    TRY(plan_add_profile(plan, plan->whole_system ? "driver" : "cpu"));
    TRY(output_check(&kernrate->output));
    audience_make_private(&kernrate->output.audience);
    if (kernrate->record.path)
        TRY(check_not_overwritten(kernrate->record.path, kernrate->output.path));
    return plan_complete(plan);
}

void kernrate_options_deinit(struct kernrate_options *options)
{
    record_options_deinit(&options->record);
    vector_deinit(&options->report.zoomed);
    arena_deinit(&options->arena);
}
