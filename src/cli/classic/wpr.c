#include <unistd.h>

#include "base/text.h"
#include "cli/classic/intervals.h"
#include "cli/classic/listings.h"
#include "cli/classic/native.h"
#include "cli/classic/session.h"
#include "cli/messages.h"
#include "cli/session/sessions.h"
#include "session/protocol.h"

#define DEFAULT_SESSION "wpr"

static const char *session_name(const struct classic_line *line)
{
    return classic_line_value(line, "-instancename") ?: DEFAULT_SESSION;
}

static struct error *choose_mode(struct classic_line *line, struct record_options *record)
{
    bool to_file = classic_line_find(line, "-filemode");
    if (to_file && record->circular_size)
        return error_usage("-filemode records to a file, and --circular to memory; give only one");
    if (!to_file && record->plan.max_size)
        return error_usage("--max-size limits a file; add -filemode, or give --circular instead");
    record->profiles.mode = to_file ? LOGGING_FILE : LOGGING_MEMORY;
    record->profiles.wpr_names_first = true;
    return NULL;
}

// Only -profiledetails separates profiles with '+', which a file's name may contain too.
static void add_profile_names(struct classic_line *line, const char *text,
                              struct text_vector *names)
{
    char *rest = arena_copy_text(&line->arena, text);
    bool is_list =
        text_equal(line->action->flag->name, "-profiledetails") && access(text, F_OK) < 0;
    while (rest)
        vector_push(names, strsep(&rest, is_list ? "+" : ""));
}

static struct error *translate_start(struct classic_line *line, struct record_options *record)
{
    vector_for_each (given, &line->flags)
        if (given->flag == line->action->flag)
            add_profile_names(line, first_value(given), &record->profiles.names);
    const char *folder = classic_line_value(line, "-recordtempto");
    if (folder)
        record->path = arena_format(&line->arena, "%s/%s.tide", folder, session_name(line));
    return choose_mode(line, record);
}

static void say_started(const char *name, const struct record_options *record)
{
    AUTO_FREE char *named = text_format("wpr -stop FILE -instancename %s", name);
    say_recording(name, record, text_equal(name, DEFAULT_SESSION) ? "wpr -stop FILE" : named);
}

static struct error *start(struct classic_line *line, int *status)
{
    return start_classic_session(line, session_name(line), translate_start, say_started, status);
}

static struct error *show_profile(struct classic_line *line, int *status)
{
    line->dry_run = true;
    return start(line, status);
}

// The trace matters more than its description.
static void mark_description(const struct classic_line *line, const char *text, int *status)
{
    CLEANUP(classic_line_deinit) struct classic_line bare = {line->tool, .dry_run = line->dry_run};
    struct error *err = mark_classic_session(&bare, session_name(line), text, status);
    if (err)
        say_warning("the description was not added to the trace: %s", err->message);
    error_destroy(err);
}

static struct error *stop(struct classic_line *line, int *status)
{
    const struct given_flag *given = line->action;
    TRY(check_session_exists(line, session_name(line)));
    if (given->count > 1 && *given->values[1])
        mark_description(line, given->values[1], status);
    return stop_classic_session(line, session_name(line), first_value(given), status);
}

static struct error *cancel(struct classic_line *line, int *status)
{
    return cancel_classic_session(line, session_name(line), status);
}

static struct error *mark(struct classic_line *line, int *status)
{
    return mark_classic_session(line, session_name(line), first_value(line->action), status);
}

static struct error *show_status(struct classic_line *line, int *status)
{
    struct output output = {0};
    const char *name = session_name(line);
    TRY(parse_output_options(line, &output));
    TRY(session_check_name(name));
    CLEANUP(answer_deinit) struct answer answer = {0};
    for (size_t i = 0; i < line->action->count; i++) {
        const char *word = line->action->values[i];
        if (!text_is_among(word, "profiles collectors details"))
            return error_usage("-status takes no '%s'; write it alone", word);
        answer_warn(&answer, "-status %s adds nothing here; -profiledetails PROFILE shows a plan",
                    word);
    }
    return show_sessions(&(struct text_vector){&name, 1}, "WPR is not recording.", &output,
                         &answer);
}

static struct error *list_profiles_of_file(struct classic_line *line, int *status)
{
    return run_native(line, &profiles_command, WORDS(first_value(line->action)), status);
}

static struct error *list_providers(struct classic_line *line, int *status)
{
    return run_native(line, &providers_command, WORDS(NULL), status);
}

static const struct classic_flag flags[] = {
    {"-start", "PROFILE", 1, 1,
     "Start recording NAME or FILE.wprp[!NAME], either with .light or .verbose; may be repeated",
     start, .repeats = true},
    {"-filemode", NULL, 0, 0, "To a file, instead of keeping the latest part in memory",
     .with = "-start or -profiledetails"},
    {"-recordtempto", "FOLDER", 1, 1, "Where that file is until -stop; otherwise here",
     .with = "-start"},
    {"-stop", "FILE [TEXT]", 1, 2, "End it, and write the trace. TEXT becomes a mark", stop},
    {"-cancel", NULL, 0, 0, "End it, and discard the trace", cancel},
    {"-marker", "TEXT", 1, 1, "Put a mark in the trace", mark},
    {"-status", NULL, 0, 3, "Show whether it is recording, and how much it holds", show_status},
    {"-instancename", "NAME", 1, 1, "The session's name, to run several (" DEFAULT_SESSION ")",
     .with = "-start or -stop or -cancel or -marker or -status"},
    {"-profiles", "[FILE]", 0, 1, "List the built-in profiles, or those of a .wprp file",
     list_profiles_of_file},
    {"-profiledetails", "PROFILE", 1, 1, "Show what -start would record here", show_profile,
     .repeats = true},
    {"-providers", NULL, 0, 0, "List the event providers of running programs", list_providers},
    {"-pmcsources", NULL, 0, 0, "List the profile sources", list_pmc_sources},
    {"-pmcsessions", NULL, 0, 0, "List the sessions that use them", list_pmc_sessions},
    {"-pmcsession", .act = list_pmc_sessions},
    {"-setprofint", "[SOURCE] N", 1, 3, "Sample every N events, or the timer every N times 100 ns",
     set_intervals, "-start", .repeats = true},
    {"-profint", NULL, 0, 0, "Show those intervals", show_intervals},
    {"-resetprofint", "[SOURCE]", 0, 1, "Go back to the defaults", reset_intervals},
    {0},
};

static const struct foreign_flags foreign[] = {
    {"-compress", "every trace is compressed", .is_harmless = true},
    {"-skipPdbGen", "a trace holds its own symbols, and no PDBs are made", .is_harmless = true},
    {"-force", "a trace may have any name", .is_harmless = true},
    {"-boottrace -addboot -stopboot -cancelboot -shutdown -onoffscenario -onoffresultspath "
     "-onoffproblemdescription -numiterations",
     "a session does not outlast a reboot, but a systemd unit can run kerntide start early in one"},
    {"-heaptracingconfig -snapshotconfig -singlesnapshot -enableperiodicsnapshot "
     "-disableperiodicsnapshot",
     "kerntide does not record heaps, but -start VirtualAllocation records what programs map"},
    {"-markerflush", "working sets cannot be flushed, so use -marker"},
    {"-flush", "a file is written as it goes, and kerntide save wpr -o FILE copies a session"},
    {"-merge", "a trace needs no merging, and one session takes any number of -start"},
    {"-capturestateondemand", "providers cannot be asked for their state, so leave it out"},
    {"-exportprofile", "-profiledetails PROFILE shows what a built-in profile records"},
    {"-disablepagingexecutive", "Linux never pages its kernel out, so leave it out"},
    {"-purgecache", "there is no cache of managed symbols, so leave it out"},
    {"-log", "-stop prints what the recorder has had to say"},
    {0},
};

static struct error *run(int count, char **arguments, int *status)
{
    static const struct classic_tool wpr = {&wpr_command, flags, foreign, "-instancename NAME"};
    return run_classic_tool(&wpr, arguments, status);
}

const struct cli_command wpr_command = {
    .name = "wpr",
    .summary = "Start and stop a session as Windows' WPR does, with its flags",
    .usage = "(-start PROFILE [-filemode] | -stop FILE | -status | ...)",
    .description = "Records the whole system in the background, or the processes given with -p or\n"
                   "-n. Letter case does not matter, and -start also takes the long options of\n"
                   "kerntide start. The trace is kerntide's, whatever its name, and not for WPA.",
    .examples = "  sudo kerntide wpr -start CPU -filemode\n"
                "  sudo kerntide wpr -stop cpu.etl\n"
                "  kerntide wpr -start 'server.wprp!Requests.light' -n server --dry-run\n",
    .run = run,
};
