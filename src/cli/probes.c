#include <unistd.h>

#include "analysis/absence.h"
#include "analysis/accounts.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/live_functions.h"
#include "select/probe_passes.h"
#include "system/processes.h"

struct request {
    struct input input;
    struct output output;
    struct live_probes_request live;
    struct probe_query query;
    struct plan plan; // For --function.
};

static void request_deinit(struct request *request)
{
    input_deinit(&request->input);
    vector_deinit(&request->live.pids);
    vector_deinit(&request->query.names);
    plan_deinit(&request->plan);
}

static struct error *option_detail(const char *text, void *target)
{
    static const char *const names[] = {[DETAIL_NONE] = "probe",
                                        [DETAIL_PROCESS] = "process",
                                        [DETAIL_THREAD] = "thread",
                                        [DETAIL_CPU] = "cpu"};
    return parse_choice(text, names, ARRAY_COUNT(names), target);
}

static struct error *option_times(const char *text, void *target)
{
    return parse_count(text, target);
}

static struct error *option_function(const char *text, void *target)
{
    return function_requests_add(target, text);
}

static void add_probe_options(struct cli_options *options, struct request *request)
{
    struct live_probes_request *live = &request->live;
    add_options(
        options, {"module", 'm', "NAME", "Read this kernel module", option_text, &live->module},
        {"function", 0, "[MODULE:]NAME",
         "Time this function of the programs of -p, or of the kernel", option_function,
         &request->plan.functions.timed},
        {"reset", 0, NULL, "After showing them, count from zero again", option_flag, &live->reset},
        {"watch", 0, NULL, "Show them again and again", option_flag, &live->watch},
        {"interval", 0, "TIME", "With --watch: how often (1s)", option_duration,
         &live->interval_ns},
        {"count", 0, "N", "With --watch: stop after this many", option_times, &live->count},
        {"by", 0, "KEY", "A row for each process, thread or cpu", option_detail,
         &request->query.detail},
        {"probe", 0, "NAME", "Only this probe; may be repeated", option_text_list,
         &request->query.names},
        {"histogram", 0, NULL, "How the passes are spread", option_flag, &live->histogram});
    add_input_options(options, &request->input, &request->output);
    vector_for_each (option, options)
        if (text_equal(option->name, "process"))
            *option = (struct cli_option){
                "process",
                'p',
                "PID|NAME,...",
                "Read these running programs; or in a trace, only these names or patterns",
                option->parse,
                option->target};
    add_output_options(options, &request->output);
}

static bool is_pid_list(const char *text)
{
    return !text[strspn(text, "0123456789-")];
}

// A name is of a running program only if there is no trace for it to narrow.
static bool names_running_programs(const struct request *request, struct operands operands)
{
    const struct text_vector *names = &request->input.filter.processes;
    if (!names->count || operands.count || request->input.path)
        return false;
    return is_pid_list(names->items[0]) || request->live.watch || request->live.reset ||
           request->plan.functions.timed.count || access(DEFAULT_TRACE, F_OK) != 0;
}

static struct error *find_programs(struct text_vector *names, struct id_vector *pids)
{
    vector_for_each (name, names) {
        size_t known = pids->count;
        if (is_pid_list(*name))
            TRY(option_id_list(*name, pids));
        else
            process_list_named(*name, pids);
        if (pids->count == known && !is_pid_list(*name))
            return error_failure("no process named '%s' is running; give a pid, or name a trace",
                                 *name);
    }
    names->count = 0;
    return NULL;
}

static struct error *choose_function_target(struct request *request)
{
    struct plan *plan = &request->plan;
    if (request->live.module)
        return error_usage("--module reads compiled probes; to time a module's function, give only "
                           "--function MODULE:NAME");
    vector_for_each (pid, &request->live.pids)
        vector_push(&plan->pids, *pid);
    plan->whole_system = !plan->pids.count;
    vector_for_each (function, &plan->functions.timed)
        if (plan->whole_system && !function->module)
            return error_usage("--function %s needs a process; add -p PID, or write MODULE:%s to "
                               "time it on the whole machine",
                               function->text, function->text);
    return NULL;
}

static struct error *show_live(struct request *request, struct operands operands)
{
    struct live_probes_request *live = &request->live;
    if (operands.count || request->input.path || (live->module && live->pids.count))
        return error_usage(
            "a trace, -p and --module each name what to read; give only one of them");
    if (filter_narrows(&request->input.filter) & (NARROWS_TIME | NARROWS_WITHIN))
        return error_usage(
            "--from, --to and --within need a trace; record one with: kerntide record --probes");
    if (live->watch && (request->output.path || request->output.format == FORMAT_XLSX))
        return error_usage("--watch would write the file again and again; redirect the output "
                           "instead, or use: kerntide record --probes");
    TRY(output_check(&request->output));
    audience_make_private(&request->output.audience);
    request->input.selection = selection_without_trace(&request->input.filter);
    live->interval_ns = live->interval_ns ?: NS_PER_SECOND;
    if (!request->plan.functions.timed.count)
        return show_live_probes(live, request->query, &request->output);
    TRY(choose_function_target(request));
    live->symbols = &request->input.opener.symbols;
    return show_live_functions(live, &request->plan, request->query, &request->output);
}

static struct error *show_trace(struct request *request, struct operands operands)
{
    if (request->live.reset || request->live.watch)
        return error_usage("--reset and --watch need something that is running; add -p PID or "
                           "--module NAME");
    struct input *input = &request->input;
    TRY(input_open(input, operands, &request->output));
    const struct model *model = input->model;
    if (!model->probes.count)
        return absence_error(model, input->path, "probes",
                             "record a program that has some with: kerntide record --probes -- "
                             "./program; or time a function of any with --function NAME");
    TRY(selection_recount_probes(&input->selection, input->model));
    struct probe_query *query = &request->query;
    query->rows = model->probes.items;
    query->row_count = model->probes.count;
    query->rate = model->tick_rate;

    CLEANUP(answer_deinit) struct answer answer = {0};
    answer_headline(&answer, "%s", model_property(model, "target") ?: input->path);
    add_trace_warnings(model, &answer);
    if (model_number_property(model, "overwritten_ns", 0))
        answer_warn(&answer, "probes are read about twice a second, so these include up to that "
                             "much from before the circular trace begins");
    TRY(add_probe_tables(query, request->live.histogram, &answer));
    table_truncate(answer.main_table, output_row_limit(&request->output, 0));
    return input_show(input, &request->output, &answer, "the probes on a timeline");
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(request_deinit) struct request request = {0};
    request.query.selection = &request.input.selection;
    AUTO_VECTOR struct cli_options options = {0};
    add_probe_options(&options, &request);
    struct operands operands;
    TRY(parse_options(&probes_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    request.live.watch |= request.live.interval_ns || request.live.count;
    if (names_running_programs(&request, operands))
        TRY(find_programs(&request.input.filter.processes, &request.live.pids));
    return request.live.pids.count || request.live.module || request.plan.functions.timed.count
               ? show_live(&request, operands)
               : show_trace(&request, operands);
}

const struct cli_command probes_command = {
    .name = "probes",
    .summary = "Show the exact cost of timed functions, and of compiled probes",
    .usage = "[TRACE | -p PID | --module NAME] [OPTIONS]",
    .description =
        "Counts and times each probe, in a trace, a running program or a kernel module.\n"
        "Cycles are ticks of the CPU's time-stamp counter, less the cost of the probes.\n"
        "A function that is timed by --function has a row like a probe's.",
    .examples = "  kerntide probes -p $(pidof server) --watch --reset\n"
                "  kerntide record --probes -- ./program && kerntide probes --histogram\n"
                "  sudo kerntide probes -p redis-server --function processCommand --watch\n"
                "  sudo kerntide probes --module edu_demo --by cpu\n",
    .run = run,
};
