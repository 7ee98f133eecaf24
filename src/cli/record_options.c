#include "cli/record_options.h"

#include <sys/sysinfo.h>

#include "base/parse.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/plan_options.h"
#include "plan/recordable.h"
#include "trace_writer/circular/circular.h"

#define MAX_SAVES_LIMIT 10000

struct error *option_repeat(const char *text, void *target)
{
    TRY(parse_count(text, target));
    return *(uint64_t *)target ? NULL
                               : error_usage("that is no runs at all; give a number such as 8");
}

static struct error *option_circular(const char *text, void *target)
{
    TRY(parse_size(text, target));
    uint64_t size = *(uint64_t *)target;
    struct sysinfo machine;
    if (size < MIN_CIRCULAR_SIZE)
        return error_usage("%s holds next to nothing; give at least %s, such as 64M",
                           format_size(size).text, format_size(MIN_CIRCULAR_SIZE).text);
    if (sysinfo(&machine) == 0 && size / machine.mem_unit > machine.totalram)
        return error_usage("%s is more memory than this machine has; give less, or leave it out "
                           "to record to a file",
                           format_size(size).text);
    return NULL;
}

struct error *option_trace_path(const char *text, void *target)
{
    if (text_equal(text, "-"))
        return error_usage("a trace cannot go to standard output; name a file with -o");
    return option_text(text, target);
}

static struct error *option_condition(const char *text, void *target)
{
    struct trigger_options *triggers = target;
    struct condition condition;
    TRY(condition_parse(text, &triggers->arena, &condition));
    vector_push(&triggers->conditions, condition);
    return NULL;
}

static struct error *option_max_saves(const char *text, void *target)
{
    TRY(parse_count(text, target));
    uint64_t count = *(uint64_t *)target;
    return count && count <= MAX_SAVES_LIMIT
               ? NULL
               : error_usage("%s is out of range; give from 1 to %d", text, MAX_SAVES_LIMIT);
}

static void add_trigger_options(struct cli_options *options, struct trigger_options *triggers)
{
    triggers->before_ns = triggers->after_ns = TRIGGER_DEFAULT;
    triggers->cool_down_ns = triggers->max_saves = TRIGGER_DEFAULT;
    add_options(options,
                {"save-when", 0, "CONDITION",
                 "With --circular, save FILE-001.tide, FILE-002.tide... at 'COUNTER > N [for "
                 "TIME]', 'PROVIDER:EVENT [FIELD > N]' or 'probe:NAME > TIME'; repeat it for more",
                 option_condition, triggers},
                {"save-before", 0, "TIME", "How much to save from before a condition (10s)",
                 option_time, &triggers->before_ns},
                {"save-after", 0, "TIME", "How much to save from after it (2s)", option_time,
                 &triggers->after_ns},
                {"cool-down", 0, "TIME", "How long after a save no condition fires (30s)",
                 option_time, &triggers->cool_down_ns},
                {"max-saves", 0, "N", "The most files that conditions may save (10)",
                 option_max_saves, &triggers->max_saves});
}

void add_record_options(struct cli_options *options, struct record_options *record)
{
    add_plan_options(options, &record->plan, &record->profiles);
    add_encoding_option(options, &record->profiles.encoding);
    add_options(options, {"circular", 0, "SIZE",
                          "Keep only the latest SIZE of the trace, in memory, such as 64M",
                          option_circular, &record->circular_size});
    add_trigger_options(options, &record->triggers);
    add_options(
        options,
        {"embed-source", 0, NULL, "Keep the source files of hot functions in the trace",
         option_flag, &record->embed_source},
        {"dry-run", 0, NULL, "Show what would be recorded here, and stop", option_flag,
         &record->dry_run},
        {"quiet", 'q', NULL, "Print only warnings and errors", option_flag, &record->quiet});
    add_linux_symbol_options(options, &record->symbols);
    add_format_option(options, &record->plan_output);
}

static struct error *accept_profiles(struct plan *plan)
{
    TRY(remarks_check(&plan->remarks, plan->strict));
    remarks_warn_of_omissions(&plan->remarks);
    vector_for_each (warning, &plan->remarks.warnings)
        say_warning("%s", *warning);
    TRY(plan_check_recordable(plan));
    return pmu_definitions_persist(&plan->pmu.additions.definitions);
}

struct error *record_options_complete(struct record_options *record)
{
    if (record->circular_size)
        record->profiles.mode = LOGGING_MEMORY;
    record->plan.pmu.additions.encoding = record->profiles.encoding;
    TRY(path_list_read_files(&record->plan.counters, record->profiles.encoding));
    TRY(plan_add_profiles(&record->plan, &record->profiles, &record->circular_size));
    TRY(trigger_options_complete(&record->triggers, &record->plan, record->circular_size));
    if (record->circular_size && record->plan.max_size)
        return error_usage("--circular overwrites at its size, and --max-size stops; give only one "
                           "of them");
    if (!record->dry_run && record->plan_output.format != FORMAT_TEXT)
        return error_usage(
            "--format is for the plan that --dry-run prints; leave it out to record");
    if (record->dry_run || plan_lacks_target(&record->plan))
        return NULL;
    struct error *refusal =
        pmu_requests_check_unused_files(&record->plan.pmu) ?: accept_profiles(&record->plan);
    record->is_refused = refusal;
    return refusal;
}

static void describe_session(const struct record_options *options, struct answer *answer)
{
    struct table *table = answer->main_table;
    const struct rotation_options *rotation = &options->rotation;
    if (rotation->period_ns) {
        const char *kept = rotation->keep_size ? arena_format(&answer->arena, "the latest %s",
                                                              format_size(rotation->keep_size).text)
                                               : "every trace";
        plan_put_row(table, (struct plan_row){"rotate", "a trace for each period",
                                              rotation->period_ns, "ns"});
        plan_put_row(table, (struct plan_row){"keep", kept});
    }
    if (options->listen_address)
        plan_put_row(table, (struct plan_row){"listen", options->listen_address});
}

struct error *show_plan(const struct record_options *options)
{
    CLEANUP(answer_deinit) struct answer answer = {0};
    plan_describe(&options->plan, &answer);
    if (options->circular_size)
        plan_describe_limit("memory", options->circular_size, &answer);
    else if (options->plan.max_size)
        plan_describe_limit("file", options->plan.max_size, &answer);
    describe_session(options, &answer);
    trigger_options_describe(&options->triggers, &answer);
    if (options->plan_output.format == FORMAT_TEXT)
        plan_simplify_times(answer.main_table);
    return output_answer(&options->plan_output, &answer);
}

struct recorder_options recorder_options_of(const struct record_options *options, const char *path)
{
    return (struct recorder_options){
        &options->plan, &options->triggers,           &options->symbols,
        path,           options->circular_size,       options->embed_source,
        say_warning,    .rotation = options->rotation};
}

struct error *record_options_parse(struct record_options *record, int count, char **arguments)
{
    struct plan *plan = &record->plan;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options,
                {"output", 'o', "FILE",
                 "The trace (" DEFAULT_TRACE "); an older one is kept as FILE.old",
                 option_trace_path, &record->path},
                {"repeat", 0, "N", "Run the command N times, into FILE.1.tide, FILE.2.tide...",
                 option_repeat, &record->repeat});
    add_user_option(&options, &plan->user);
    add_record_options(&options, record);

    struct operands operands;
    TRY(parse_options(&record_command, &options, OPTIONS_FIRST, count, arguments, &operands));
    plan->command = operands.count ? operands.items : NULL;
    record->path = record->path ?: DEFAULT_TRACE;
    TRY(record_options_complete(record));
    if (record->dry_run)
        return NULL;
    if (plan_lacks_target(plan))
        return error_usage(
            "nothing to record; give -- COMMAND, -p PID, -n NAME, --cgroup PATH or -a");
    if (record->repeat && !plan->command && !plan->duration_ns)
        return error_usage("--repeat needs runs that end; give a command, or --duration");
    return trigger_options_check(&record->triggers, plan->strict, false, say_warning);
}

void record_options_deinit(struct record_options *options)
{
    plan_deinit(&options->plan);
    vector_deinit(&options->profiles.names);
    trigger_options_deinit(&options->triggers);
    vector_deinit(&options->symbols.directories);
}
