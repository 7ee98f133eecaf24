#include "analysis/keys.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/top/browser.h"
#include "cli/top/tables.h"
#include "cli/top/terminal.h"
#include "select/options.h"

#define DEFAULT_INTERVAL_NS NS_PER_SECOND
#define DEFAULT_SCREEN_WINDOW_NS (5 * NS_PER_SECOND)
#define SHORTEST_SPAN_NS (10 * NS_PER_MS)
#define LONGEST_SPAN_NS (3600 * NS_PER_SECOND)
#define DEFAULT_CIRCULAR_SIZE (32 * MIB)
#define RECORDING_OPTIONS                                                                          \
    "pid name no-children all-cpus cpu cgroup duration jvm-map freq event with-stacks buffer "     \
    "workers circular symbols debuginfod"

struct request {
    struct record_options record;
    struct output output;
    struct filter filter;
    struct buffer keys;
    uint64_t interval_ns, window_ns, count;
};

static void request_deinit(struct request *request)
{
    record_options_deinit(&request->record);
    filter_deinit(&request->filter);
    vector_deinit(&request->keys);
}

static struct error *option_span(const char *text, void *target)
{
    TRY(option_duration(text, target));
    uint64_t span_ns = *(uint64_t *)target;
    return span_ns >= SHORTEST_SPAN_NS && span_ns <= LONGEST_SPAN_NS
               ? NULL
               : error_usage("%s is out of range; give from 10ms to 1h", text);
}

static struct error *option_count(const char *text, void *target)
{
    TRY(parse_count(text, target));
    return *(uint64_t *)target ? NULL
                               : error_usage("0 would print nothing; give 1 or more, or leave it "
                                             "out to go on until Ctrl-C");
}

static struct error *option_keys(const char *text, void *target)
{
    struct buffer *keys = target;
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    TRY(grouping_add_keys(&grouping, text));
    if (grouping_has_key(&grouping, "line"))
        return error_usage("top does not read source lines for its tables; press i for a "
                           "function's lines, or use kerntide record and report --by line");
    buffer_printf(keys, "%s%s", keys->count ? "," : "", text);
    return NULL;
}

static void take_options(struct cli_options *options, struct cli_options *offered,
                         const char *names)
{
    vector_for_each (option, offered)
        if (text_is_among(option->name, names))
            vector_push(options, *option);
    vector_deinit(offered);
}

static struct error *parse(struct request *request, int count, char **arguments)
{
    AUTO_VECTOR struct cli_options options = {0};
    struct cli_options offered = {0};
    add_options(
        &options,
        {"interval", 0, "TIME", "How often the table is renewed (1s)", option_span,
         &request->interval_ns},
        {"window", 0, "TIME", "How much time a table covers (5s on the screen, else the interval)",
         option_span, &request->window_ns},
        {"count", 0, "N", "Print N tables, and do not take over the screen", option_count,
         &request->count},
        {"by", 0, "KEY,...",
         "Group by any of: function (the default), module, thread, process, command, service, cpu, "
         "mode",
         option_keys, &request->keys},
        {"source", 0, "NAME", "Blocked time (blocked), or the samples of one source of -e",
         option_text, &request->filter.source});
    add_filter_options(&offered, &request->filter);
    take_options(&options, &offered, "mode");
    add_record_options(&offered, &request->record);
    take_options(&options, &offered, RECORDING_OPTIONS);
    add_output_options(&options, &request->output);
    vector_for_each (option, &options) {
        if (text_equal(option->name, "all-cpus"))
            option->help = "Watch the whole system";
        else if (text_equal(option->name, "duration"))
            option->help = "Stop after this long, such as 10s";
        else if (text_equal(option->name, "circular"))
            option->help = "The memory for the samples of a window (32M)";
    }
    struct operands operands;
    TRY(parse_options(&top_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (operands.count)
        return error_usage("top watches what is running, and cannot take '%s'; give -p PID or -n "
                           "NAME, or start a command with: kerntide record -- COMMAND",
                           operands.items[0]);
    TRY(plan_complete_target(&request->record.plan));
    if (!plan_has_target(&request->record.plan))
        return error_usage("nothing to watch; give -p PID, -n NAME, --cgroup PATH or -a");
    request->interval_ns = request->interval_ns ?: DEFAULT_INTERVAL_NS;
    if (request->window_ns && request->window_ns < request->interval_ns)
        return error_usage("--window is shorter than the interval, so some samples would never be "
                           "shown; give a longer one, or a shorter --interval");
    request->record.circular_size = request->record.circular_size ?: DEFAULT_CIRCULAR_SIZE;
    audience_make_private(&request->output.audience);
    return output_check(&request->output);
}

static bool wants_screen(const struct request *request)
{
    const struct output *output = &request->output;
    return !request->count && !output->has_format && !output->has_top && !output->path &&
           isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static struct error *show(struct request *request, struct sampler *sampler)
{
    struct view view = {VIEW_GROUPS,
                        request->keys.count ? buffer_text(&request->keys) : KEYS_OF_FUNCTIONS,
                        request->filter.source, request->filter.modes};
    bool has_screen = wants_screen(request);
    sampler->has_switches = is_blocked_source(view.source);
    sampler->has_samples = has_screen || !sampler->has_switches;
    sampler->window_ns =
        request->window_ns
            ?: maximum(request->interval_ns, has_screen ? DEFAULT_SCREEN_WINDOW_NS : 0);
    TRY(sampler_start(sampler));
    if (has_screen) {
        struct error *refusal = terminal_open();
        if (!refusal)
            return browse(sampler, &view);
        say_warning("printing tables, because %s", refusal->message);
        error_destroy(refusal);
        sampler->window_ns = request->window_ns ?: request->interval_ns;
    }
    return print_tables(sampler, &view, request->count, &request->output);
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(request_deinit) struct request request = {0};
    TRY(parse(&request, count, arguments));
    CLEANUP(signals_deinit) struct signals signals = {.fd = -1};
    TRY(signals_init(&signals));
    CLEANUP(sampler_stop) struct sampler sampler = {&request.record, &signals, request.interval_ns};
    struct error *err = show(&request, &sampler);
    if (sampler.was_interrupted) {
        error_destroy(err);
        *status = 128 + signals.stop_signal;
        return NULL;
    }
    if (!err && sampler.has_target_exited)
        say("the target has exited");
    return err;
}

const struct cli_command top_command = {
    .name = "top",
    .summary = "Watch the hot functions of running processes, live",
    .usage = "(-p PID,... | -n NAME | --cgroup PATH | -a) [OPTIONS]",
    .description =
        "Shows the hot functions of the last seconds, and renews them each second. Keys\n"
        "switch to modules, threads and blocked time, open callers and instructions, and\n"
        "save what is shown as a trace; ? lists the keys. With --count, --format, --top\n"
        "or -o, or without a terminal, it prints a table for each interval instead.",
    .examples = "  kerntide top -p $(pidof server)\n"
                "  sudo kerntide top -a\n"
                "  kerntide top -n nginx --by thread --interval 10s --count 6 --format csv\n"
                "  sudo kerntide top -n postgres --source blocked --count 1\n",
    .run = run,
};
