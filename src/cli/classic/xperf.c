#include <limits.h>
#include <strings.h>

#include "base/text.h"
#include "cli/classic/intervals.h"
#include "cli/classic/listings.h"
#include "cli/classic/native.h"
#include "cli/classic/xperf_logger.h"
#include "plan/xperf/names.h"

#define DEFAULT_SESSION "xperf"
#define KERNEL_LOGGER "NT Kernel Logger"

// `given` may be NULL.
static const char *session_name(const struct given_flag *given)
{
    const char *name = first_value(given);
    return name && strcasecmp(name, KERNEL_LOGGER) != 0 ? name : DEFAULT_SESSION;
}

// On Windows the kernel and programs need a logger each, whose files are merged afterwards.
static struct error *check_one_logger(const struct classic_line *line, const char *flag)
{
    size_t count = 0;
    vector_for_each (given, &line->flags) {
        if (text_equal(given->flag->name, flag))
            count += given->count ?: 1;
        else if (text_equal(given->flag->name, "-on"))
            count = count ?: 1;
    }
    return count > 1 ? error_usage("this names several loggers, but their traces cannot be merged; "
                                   "start one with all of it, as in -on PROC_THREAD+LOADER+"
                                   "Acme.Storage, or give each a command of its own")
                     : NULL;
}

static void say_started(const char *name, const struct record_options *record)
{
    AUTO_FREE char *named = text_format("xperf -stop %s -d FILE", name);
    say_recording(name, record, text_equal(name, DEFAULT_SESSION) ? "xperf -d FILE" : named);
}

static struct error *start(struct classic_line *line, int *status)
{
    TRY(check_one_logger(line, "-start"));
    return start_classic_session(line, session_name(classic_line_find(line, "-start")),
                                 translate_xperf_logger, say_started, status);
}

static struct error *stop(struct classic_line *line, int *status)
{
    TRY(check_one_logger(line, "-stop"));
    return stop_classic_session(line, session_name(classic_line_find(line, "-stop")),
                                classic_line_value(line, "-d"), status);
}

static struct error *cancel(struct classic_line *line, int *status)
{
    return cancel_classic_session(line, session_name(line->action), status);
}

static struct error *save(struct classic_line *line, int *status)
{
    const char *name = session_name(line->action), *path = classic_line_value(line, "-f");
    if (!path)
        return error_usage("-flush needs a file to copy the trace to; add -f FILE");
    TRY(check_session_exists(line, name));
    return run_native(line, &save_command, WORDS(name, "-o", path), status);
}

static struct error *mark(struct classic_line *line, int *status)
{
    return mark_classic_session(line, DEFAULT_SESSION, first_value(line->action), status);
}

static struct error *list_loggers(struct classic_line *line, int *status)
{
    return run_native(line, &sessions_command, WORDS(NULL), status);
}

static struct error *list_providers(struct classic_line *line, int *status)
{
    if (!line->action->count)
        return run_native(line, &providers_command, WORDS(NULL), status);
    for (size_t i = 0; i < line->action->count; i++)
        if (!text_is_among(line->action->values[i], "K KF KG Kernel KernelFlags KernelGroups"))
            return error_usage("-providers %s has no meaning here; give K for the kernel's flags, "
                               "or nothing for the providers of running programs",
                               line->action->values[i]);
    struct output output = {0};
    TRY(parse_output_options(line, &output));
    CLEANUP(answer_deinit) struct answer answer = {0};
    xperf_list_flags(&answer);
    return output_answer(&output, &answer);
}

static const struct classic_flag flags[] = {
    {"-on", "NAME+...", 1, 1,
     "Start recording these kernel flags and groups, and providers as NAME[:KEYWORDS[:LEVEL]]",
     start, .repeats = true},
    {"-start", "[NAME]", 0, 1, "The session's name, to run several (" DEFAULT_SESSION ")",
     .with = "-on", .repeats = true},
    {"-stackwalk", "EVENT+...", 1, 1, "Add stacks to these events, or to those in @FILE",
     .with = "-on", .repeats = true},
    {"-Pmc", "SOURCE,... EVENT+... [strict]", 1, 3,
     "Read these counters on each such event, such as CSWITCH", .with = "-on"},
    {"-PmcProfile", "SOURCE,...", 1, 1, "Sample on these sources", .with = "-on", .repeats = true},
    {"-strict", NULL, 0, 0, "Fail unless every counter can be had", .with = "-on"},
    {"-SetProfInt", "[SOURCE] N", 1, 3,
     "Sample every N events, or the timer every N times 100 ns. Without -on, it is kept for later",
     set_intervals, "-on", .repeats = true},
    {"-f", "FILE", 1, 1, "The file to record to (" DEFAULT_SESSION ".tide)",
     .with = "-on or -flush"},
    {"-MaxFile", "MB", 1, 1, "Stop when it is this large", .with = "-on"},
    {"-FileMode", "Circular", 1, 1, "Keep the latest -MaxFile in memory instead", .with = "-on"},
    {"-Buffering", NULL, 0, 0, "Keep as much as the buffers hold, in memory", .with = "-on"},
    {"-BufferSize", "KB", 1, 1, "The size of a buffer (64)", .with = "-on"},
    {"-MinBuffers", "N", 1, 1, "The fewest buffers", .with = "-on"},
    {"-MaxBuffers", "N", 1, 1, "The most (320); the larger of the two counts", .with = "-on"},
    {"-stop", "[NAME]", 0, UINT_MAX, "End it, and complete its file", stop, .repeats = true},
    {"-d", "FILE", 1, 1, "End it, and put the trace in FILE", stop, "-stop"},
    {"-flush", "[NAME]", 0, 1, "Copy the trace so far to the file of -f, and go on", save},
    {"-cancel", "[NAME]", 0, 1, "End it, and discard the trace", cancel},
    {"-m", "TEXT", 1, 1, "Put a mark in the trace", mark},
    {"-mark", "TEXT", 1, 1, .act = mark},
    {"-loggers", NULL, 0, 0, "List your sessions", list_loggers},
    {"-providers", "[K]", 0, UINT_MAX,
     "List the providers of running programs, or with K the kernel's flags and groups",
     list_providers},
    {"-pmcsources", NULL, 0, 0, "List the profile sources", list_pmc_sources},
    {"-pmcsessions", NULL, 0, 0, "List the sessions that use them", list_pmc_sessions},
    {"-pmcsession", .act = list_pmc_sessions},
    {"-ProfInt", NULL, 0, 0, "Show the intervals of -SetProfInt", show_intervals},
    {"-ResetProfInt", "[SOURCE]", 0, 1, "Go back to the defaults", reset_intervals},
    {0},
};

static const struct foreign_flags foreign[] = {
    {"-compress", "every trace is compressed", .is_harmless = true},
    {"-ClockType", "every stream is on one clock, of nanoseconds", .is_harmless = true},
    {"-FlushTimer", "a file is written as it goes", .is_harmless = true},
    {"-StackCaching", "each distinct stack is stored once anyway", .is_harmless = true},
    {"-RealTime", "kerntide events --follow shows any session's events as they come",
     .is_harmless = true},
    {"-i -a -o -symbols -tle -tti",
     "read a trace with kerntide report, events, waits, interrupts or pmc"},
    {"-merge", "a trace needs no merging, and one -on takes kernel flags and providers together"},
    {"-Pids -PidNewProcess -WaitForNewProcess",
     "keep to running processes with -p PID, or run one with kerntide record"},
    {"-heap -critsec -PoolTag -SetEResourceSample -SetSpinLockSample",
     "kerntide does not record heaps, pools or locks, but kerntide waits shows where threads "
     "blocked"},
    {"-BootTrace",
     "a session does not outlast a reboot, but a systemd unit can run kerntide start early in one"},
    {"-LastBranch", "branch records are not taken, so leave it out"},
    {"-update", "a session cannot be changed, so stop it and start another"},
    {"-CaptureState", "providers cannot be asked for their state, so leave it out"},
    {"-save -profiles", "kerntide wpr takes .wprp files, and -flush -f FILE copies a trace"},
    {0},
};

static struct error *run(int count, char **arguments, int *status)
{
    static const struct classic_tool xperf = {&xperf_command, flags, foreign, "-start NAME"};
    return run_classic_tool(&xperf, arguments, status);
}

const struct cli_command xperf_command = {
    .name = "xperf",
    .summary = "Start and stop a session as Windows' xperf does, with its flags",
    .usage = "(-on NAME+... [FLAGS] | -d FILE | -pmcsources | ...)",
    .description = "Records the whole system in the background, or the processes given with -p or\n"
                   "-n. Letter case does not matter, and -on also takes the long options of\n"
                   "kerntide start. The trace is kerntide's, whatever its name, and not for WPA.",
    .examples = "  sudo kerntide xperf -on PROC_THREAD+LOADER+CSWITCH \\\n"
                "      -Pmc TotalCycles,InstructionRetired CSWITCH strict\n"
                "  sudo kerntide xperf -d counters.etl\n"
                "  kerntide xperf -on Latency -stackwalk Profile+CSwitch -n server --dry-run\n",
    .run = run,
};
