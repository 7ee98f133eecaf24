#include "cli/plan_options.h"

#include "base/numbers.h"
#include "base/parse.h"
#include "cli/counters/options.h"

#define MAX_WORKERS 64

static struct error *option_frequency(const char *text, void *target)
{
    uint64_t frequency_hz;
    TRY(parse_count(text, &frequency_hz));
    if (!frequency_hz || frequency_hz > NS_PER_SECOND)
        return error_usage("%s is no rate; give samples a second, such as 997 or 10000", text);
    *(uint64_t *)target = NS_PER_SECOND / frequency_hz;
    return NULL;
}

static struct error *option_workers(const char *text, void *target)
{
    uint64_t *count = target;
    TRY(parse_count(text, count));
    if (!*count || *count > MAX_WORKERS)
        return error_usage("%s is out of range; give from 1 to %d", text, MAX_WORKERS);
    return NULL;
}

static struct error *option_event(const char *text, void *target)
{
    return pmu_requests_parse_sampled(target, text);
}

static struct error *option_trace(const char *text, void *target)
{
    return kernel_requests_add(target, text, false);
}

static struct error *option_calls(const char *text, void *target)
{
    return kernel_requests_add_calls(target, text);
}

static struct error *option_stacks(const char *text, void *target)
{
    return kernel_requests_add(target, text, true);
}

static struct error *option_provider(const char *text, void *target)
{
    return provider_requests_add(target, text);
}

static struct error *option_function(const char *text, void *target)
{
    return function_requests_add(target, text);
}

static struct error *option_activity(const char *text, void *target)
{
    return function_plan_add_activity(target, text);
}

static struct error *option_probe_events(const char *text, void *target)
{
    struct plan *plan = target;
    plan->probes = plan->probe_events = true;
    return strcmp(text, "all") == 0 ? NULL : option_time(text, &plan->min_pass_ns);
}

static struct error *option_pmc(const char *text, void *target)
{
    return pmu_requests_parse_counted(target, text);
}

static struct error *option_ignored(const char *text, void *target)
{
    return NULL;
}

void add_process_options(struct cli_options *options, struct plan *plan)
{
    add_options(options,
                {"pid", 'p', "PID,...", "Attach to these processes and their descendants",
                 option_id_list, &plan->pids},
                {"name", 'n', "NAME", "The same, for every running process of this name",
                 option_text, &plan->process_name},
                {"no-children", 0, NULL,
                 "With -p or -n: leave out the descendants that are running already", option_flag,
                 &plan->no_children});
}

void add_duration_option(struct cli_options *options, struct plan *plan)
{
    add_options(options,
                {"duration", 0, "TIME", "Stop after this long, such as 10s; a command is ended",
                 option_duration, &plan->duration_ns});
}

static void add_probe_options(struct cli_options *options, struct plan *plan)
{
    add_options(
        options,
        {"probes", 0, NULL, "The statistics of PERF_ENTRY and PERF_EXIT", option_flag,
         &plan->probes},
        {"function", 0, "[MODULE:]NAME",
         "Time each call of a function, or of those that a pattern matches; see kerntide functions",
         option_function, &plan->functions.timed},
        {"usdt", 0, "[PROVIDER:]NAME",
         "A binary's static probes, as events; --stacks usdt adds their stacks", option_function,
         &plan->functions.static_probes},
        {"activity", 0, "NAME=START,STOP,...",
         "An activity that lasts from one static probe to another on its thread", option_activity,
         &plan->functions},
        {"string", 0, "[NAME:]ARGUMENT",
         "Read this argument of a function or a static probe as a string", option_function,
         &plan->functions.texts},
        {"probe-events", 0, "all|TIME",
         "Each pass or timed call as an event too, or each that takes this long",
         option_probe_events, plan});
}

void add_plan_options(struct cli_options *options, struct plan *plan,
                      struct profile_request *profiles)
{
    add_process_options(options, plan);
    add_options(options,
                {"all-cpus", 'a', NULL, "Record the whole system; with a command, until it ends",
                 option_flag, &plan->whole_system},
                {"cpu", 'C', "CPU,...", "Sample only on these CPUs; alone, it implies -a",
                 option_id_list, &plan->cpus});
    add_duration_option(options, plan);
    add_options(
        options,
        {"cgroup", 0, "PATH", "Record every process in this control group, now and later",
         option_text, &plan->cgroup},
        {"jvm-map", 0, NULL,
         "Ask each JVM that is recorded for the names of its compiled code, as jcmd does",
         option_flag, &plan->jvm_map},
        {"freq", 'F', "HZ", "Samples in a second of CPU time (997)", option_frequency,
         &plan->timer_period_ns},
        {"event", 'e', "SOURCE[@INTERVAL]",
         "Sample each time that SOURCE has counted INTERVAL, as in cycles@1000000; may be "
         "repeated. See kerntide sources",
         option_event, &plan->pmu},
        {"profile", 0, "NAME|FILE.wprp[!NAME[.DETAIL]]",
         "cpu (the default); waits, for why threads were blocked; why, for the critical path, "
         "locks "
         "and processes; io, for files, disks and the "
         "network; driver, to time interrupts too; general, for a little of each; or one of WPR's, "
         "or of a file. Repeat it for more",
         option_text_list, &profiles->names},
        {"event-file", 0, "PATH", "A vendor's JSON list of PMU events, or a folder of them",
         option_text_list, &plan->pmu.additions.event_files},
        {"trace", 0, "NAME,...",
         "Kernel events: process, thread, image, module, cswitch, wakeup, irq, softirq, disk, "
         "file, faults, syscall, network, wait, lock, or a tracepoint as SUBSYSTEM:EVENT",
         option_trace, &plan->kernel},
        {"stacks", 0, "NAME,...", "The same, with a stack on each event", option_stacks,
         &plan->kernel},
        {"syscall", 0, "NAME,...",
         "Only these system calls, each as one event with its arguments, result and duration; "
         "--stacks syscall adds their stacks",
         option_calls, &plan->kernel},
        {"with-data", 0, NULL,
         "Keep the fields of tracepoints that hold programs' data, such as the bytes of a write",
         option_flag, &plan->kernel.with_data},
        {"with-arguments", 0, NULL,
         "With -a, record the command lines of other users' processes too", option_flag,
         &plan->kernel.with_arguments},
        {"provider", 0, "NAME[:LEVEL[:ANY[:ALL]]]",
         "A program's own events, by name or GUID; * is every provider", option_provider,
         &plan->providers},
        {"pmc", 0, "SOURCE,...[@EVENT,...]",
         "Read these counters on each context switch, and on up to four events such as irq; see "
         "kerntide pmc",
         option_pmc, &plan->pmu});
    add_probe_options(options, plan);
    add_options(
        options,
        {"counter", 0, "PATH", "A performance counter; see kerntide counters --list",
         option_counter_path, &plan->counters},
        {"counter-file", 0, "FILE", "The same, for each line of FILE", option_counter_file,
         &plan->counters},
        {"counter-interval", 0, "TIME", "How often they are read (250ms)", option_duration,
         &plan->counter_interval_ns},
        {"with-stacks", 'g', NULL, "As for perf; samples always have stacks", option_ignored, NULL},
        {"buffer", 0, "SIZE",
         "The size of each ring: a CPU's (from 4M, by the rate), or a thread's (32M)", option_size,
         &plan->ring_size},
        {"workers", 0, "N",
         "Threads that drain the rings, and as many that unwind (by CPUs and rate)", option_workers,
         &plan->workers},
        {"max-size", 0, "SIZE", "Stop when the trace is this large, such as 1G", option_size,
         &plan->max_size},
        {"strict", 0, NULL, "Fail unless all of it can be recorded", option_flag, &plan->strict});
}

void add_user_option(struct cli_options *options, const char **user)
{
    add_options(options,
                {"user", 0, "NAME",
                 "Run the command as this user; with --user -- COMMAND, as the one who ran sudo",
                 option_text, user});
}
