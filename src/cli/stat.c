#include <inttypes.h>

#include "base/parse.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/plan_options.h"
#include "stat/measurement.h"
#include "trace_file/output_file.h"

#define MAX_RUNS 1000000

static struct error *option_sources(const char *text, void *target)
{
    return requested_events_parse(target, text);
}

static struct error *option_runs(const char *text, void *target)
{
    TRY(parse_count(text, target));
    return *(uint64_t *)target > MAX_RUNS
               ? error_usage("%s runs are too many; give at most %d", text, MAX_RUNS)
               : NULL;
}

static struct error *check_options(struct stat_options *stat)
{
    struct plan *plan = &stat->plan;
    TRY(plan_complete_target(plan));
    if (!plan_has_target(plan))
        return error_usage("nothing to count; give -- COMMAND, -p PID, -n NAME or -a");
    if (plan->cpus.count && !plan->whole_system)
        return error_usage("-C counts all that runs on those CPUs; add -a, or keep the target on "
                           "them with taskset");
    if (!stat->repeat)
        return error_usage("--repeat is 0; give 1 or more");
    if (stat->repeat > 1 && !plan->command && !plan->duration_ns)
        return error_usage("--repeat needs runs that end; give a command, or --duration");
    if (stat->warmup && !plan->command)
        return error_usage("--warmup is for a command that kerntide starts; give -- COMMAND");
    return NULL;
}

static void announce(const char *target, uint64_t duration_ns)
{
    if (duration_ns)
        say("counting %s for %s", target, format_duration(duration_ns).text);
    else
        say("counting %s; press Ctrl-C to stop", target);
}

static struct error *parse(struct stat_options *stat, struct output *output, bool *quiet, int count,
                           char **arguments)
{
    struct plan *plan = &stat->plan;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options,
                {"event", 'e', "SOURCE,...",
                 "What to count; kerntide sources lists the names. Those in braces, as in "
                 "{cycles,instructions}, are counted at the same time",
                 option_sources, &stat->requested},
                {"topdown", 0, NULL,
                 "Divide the pipeline's slots into retiring, bad speculation, frontend bound and "
                 "backend bound",
                 option_flag, &stat->topdown},
                {"event-file", 0, "PATH", "A vendor's JSON list of PMU events, or a folder of them",
                 option_text_list, &plan->pmu.additions.event_files});
    add_encoding_option(&options, &plan->pmu.additions.encoding);
    add_process_options(&options, plan);
    add_options(&options,
                {"all-cpus", 'a', NULL, "Count the whole system; with a command, until it ends",
                 option_flag, &plan->whole_system},
                {"cpu", 'C', "CPU,...", "Count only these CPUs; alone, it implies -a",
                 option_id_list, &plan->cpus});
    add_duration_option(&options, plan);
    add_options(
        &options,
        {"repeat", 'r', "N", "Measure N times, and show the mean and spread", option_runs,
         &stat->repeat},
        {"warmup", 0, "N", "First run it N times without counting", option_runs, &stat->warmup},
        {"multiplex", 0, NULL, "Estimate what does not fit in one run, instead of adding passes",
         option_flag, &stat->multiplex},
        {"strict", 0, NULL, "Fail unless every source is counted exactly", option_flag,
         &stat->strict},
        {"quiet", 'q', NULL, "Do not announce the passes, or that counting has begun", option_flag,
         quiet});
    add_user_option(&options, &plan->user);
    add_output_options(&options, output);
    add_arguments_option(&options, output);
    struct operands operands;
    TRY(parse_options(&stat_command, &options, OPTIONS_FIRST, count, arguments, &operands));
    plan->command = operands.count ? operands.items : NULL;
    stat->for_people = output->format == FORMAT_TEXT;
    stat->with_arguments = output_shows_arguments(output);
    stat->reserves_output = !stat->for_people && is_standard_output(output);
    stat->announce = plan->command || *quiet ? NULL : announce;
    return check_options(stat) ?: output_check(output);
}

static void add_headlines(struct measurement *measurement)
{
    answer_headline(&measurement->answer, "%s", measurement->description);
    if (measurement->pass_count > 1)
        answer_headline(&measurement->answer, "%" PRIu64 " run%s, in %u passes",
                        measurement->run_count, plural(measurement->run_count),
                        measurement->pass_count);
    else if (measurement->run_count > 1)
        answer_headline(&measurement->answer, "%" PRIu64 " runs", measurement->run_count);
}

static void announce_passes(const struct measurement *measurement)
{
    // The passes are the remedy, so the conflict's own is left out, unless it frees counters.
    const char *conflict = measurement->conflict ?: "the sources did not fit together";
    size_t advice = text_ends_with(conflict, PMU_CONFLICT_ADVICE) ? strlen(PMU_CONFLICT_ADVICE) : 0;
    say("running %s in %u passes: %.*s", measurement->options->plan.command[0],
        measurement->pass_count, (int)(strlen(conflict) - advice), conflict);
}

static struct error *measure(const struct stat_options *options, const struct output *output,
                             bool quiet, int *status)
{
    // Before the runs, which may be long. An older file stays as it is until there is a new result.
    if (!is_standard_output(output))
        TRY(output_check_in_place(output->path));
    CLEANUP(measurement_deinit) struct measurement measurement = {0};
    TRY(measurement_init(&measurement, options));
    if (measurement.pass_count > 1 && !quiet)
        announce_passes(&measurement);
    CLEANUP(signals_deinit) struct signals signals = {.fd = -1};
    TRY(signals_init(&signals));
    struct error *err = measurement_run(&measurement, &signals, status);
    if (err && !measurement.run_count)
        return err;

    // The counts of the runs before a failure are still shown.
    add_headlines(&measurement);
    measurement_warn(&measurement);
    measurement_report(&measurement);
    struct error *unwritten = output_list(output, &measurement.answer);
    if (err)
        error_destroy(unwritten);
    return err ?: unwritten ?: options->strict ? measurement_check_exact(&measurement) : NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    struct stat_options options = {.repeat = 1};
    struct output output = {0};
    bool quiet = false;
    struct error *err = parse(&options, &output, &quiet, count, arguments)
                            ?: measure(&options, &output, quiet, status);
    plan_deinit(&options.plan);
    requested_events_deinit(&options.requested);
    if (err && err->kind != ERROR_USAGE)
        *status = err->kind == ERROR_COMMAND_NOT_FOUND        ? EXIT_COMMAND_NOT_FOUND
                  : err->kind == ERROR_COMMAND_NOT_EXECUTABLE ? EXIT_COMMAND_NOT_EXECUTABLE
                                                              : EXIT_RECORDER_FAILED;
    return err;
}

const struct cli_command stat_command = {
    .name = "stat",
    .summary = "Count cycles, instructions and other sources for a command, processes or CPUs",
    .usage = "[OPTIONS] (-- COMMAND... | -p PID | -n NAME | -a)",
    .description = "Counts for a command, with all its threads and children. If the sources given\n"
                   "to -e do not fit the CPU's counters together, the command is run once for\n"
                   "each set that does, so that every count is exact. The exit status is the\n"
                   "command's. Running processes and whole CPUs are counted until Ctrl-C, the end\n"
                   "of --duration, or the exit of the processes.",
    .examples = "  kerntide stat -- make\n"
                "  kerntide stat -r 10 -e cycles,instructions,cache-misses -- ./program\n"
                "  kerntide stat --strict -e task-clock,page-faults -o counts.csv -- ./program\n"
                "  kerntide stat -e '{cycles,instructions},page-faults' -p 1234 --duration 10s\n"
                "  kerntide stat --topdown -- ./program\n",
    .run = run,
};
