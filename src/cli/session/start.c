#include "cli/session/start.h"

#include "base/text.h"
#include "cli/listen/server_process.h"
#include "cli/messages.h"
#include "cli/session/rotation_options.h"
#include "session/client.h"
#include "session/server.h"

static struct error *parse(struct record_options *record, struct listen_options *listen, int count,
                           char **arguments, const char **ret_name)
{
    AUTO_VECTOR struct cli_options options = {0};
    add_options(
        &options,
        {"output", 'o', "FILE",
         "The trace (SESSION.tide), or the folder of --rotate; an older trace is kept as FILE.old",
         option_trace_path, &record->path});
    add_listen_options(&options, listen);
    add_record_options(&options, record);
    add_rotation_options(&options, &record->rotation);
    struct operands operands;
    TRY(parse_options(&start_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (!operands.count)
        return error_usage("the session needs a name; write: kerntide start SESSION -p PID");
    if (operands.count > 1)
        return error_usage("a session cannot run '%s'; attach to it with -p or -n, or use kerntide "
                           "record",
                           operands.items[1]);
    *ret_name = operands.items[0];
    TRY(session_check_name(*ret_name));
    TRY(listen_options_check(listen));
    record->listen_address = listen->address;
    TRY(record_options_complete(record));
    listen_options_extend_plan(listen, &record->plan);
    TRY(rotation_options_check(record));
    if (!record->dry_run && plan_lacks_target(&record->plan))
        return error_usage("nothing to record; give -p PID, -n NAME, --cgroup PATH or -a");
    return NULL;
}

// The recorder changes its working directory to /.
static struct error *make_paths_absolute(struct record_options *options, struct arena *arena)
{
    AUTO_FREE char *path = absolute_path(options->path);
    if (strlen(path) >= PATH_MAX)
        return error_usage("the path of the trace is too long; name another with -o");
    if (text_starts_with(path, "/proc/") || text_starts_with(path, "/dev/std"))
        return error_usage("a session lets go of %s when it starts; name a file with -o",
                           options->path);
    options->path = arena_copy_text(arena, path);
    vector_for_each (directory, &options->symbols.directories) {
        AUTO_FREE char *real = realpath(*directory, NULL);
        *directory = real ? arena_copy_text(arena, real) : *directory;
    }
    return NULL;
}

static void say_started(const char *name, const struct record_options *options)
{
    if (options->rotation.period_ns)
        say_rotation_started(name, options);
    else if (options->triggers.conditions.count)
        say("session %s is recording to %s of memory, and will save beside %s when a condition "
            "fires; next: kerntide sessions",
            name, format_size(options->circular_size).text, options->path);
    else if (options->circular_size)
        say("session %s is recording to %s of memory; next: kerntide save %s -o FILE", name,
            format_size(options->circular_size).text, name);
    else
        say("session %s is recording to %s; next: kerntide stop %s", name, options->path, name);
}

static struct error *start_and_serve(const char *name, struct record_options *options,
                                     struct listen_options listen, start_announcer *announce,
                                     int *status)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    CLEANUP(remove_unused_folder) char *new_folder = NULL;
    TRY(trigger_options_check(&options->triggers, options->plan.strict, true, say_warning));
    if (options->rotation.period_ns)
        TRY(prepare_rotation(name, options, &arena, &new_folder));
    options->path = options->path ?: arena_format(&arena, "%s.tide", name);
    TRY(check_path_is_free(options->path, name));
    TRY(make_paths_absolute(options, &arena));

    struct recorder_options recorder = recorder_options_of(options, options->path);
    CLEANUP(server_process_deinit) struct server_process server = {0};
    struct session_companion companion = {server_process_start, &server};
    if (listen.address)
        TRY(server_process_init(&server, name, &options->plan, listen));
    bool is_on;
    TRY(session_start(name, &recorder, listen.address ? &companion : NULL, status, &is_on));
    if (is_on)
        free(take_pointer(new_folder));
    if (is_on && listen.address)
        server_process_announce(&server, options->quiet);
    if (is_on && !options->quiet)
        announce(name, options);
    return NULL;
}

struct error *start_session(const char *name, struct record_options *options,
                            start_announcer *announce, int *status)
{
    return start_and_serve(name, options, (struct listen_options){0}, announce, status);
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(record_options_deinit) struct record_options options = {0};
    const char *name = NULL;
    struct listen_options listen = {0};
    TRY(parse(&options, &listen, count, arguments, &name));
    return options.dry_run ? show_plan(&options)
                           : start_and_serve(name, &options, listen, say_started, status);
}

const struct cli_command start_command = {
    .name = "start",
    .summary = "Start a named recording in the background",
    .usage = "SESSION [OPTIONS] (-p PID,... | -n NAME | -a)",
    .description =
        "Records as kerntide record does, but returns as soon as recording is on. The\n"
        "session goes on until stop or cancel. Meanwhile save copies its trace, and other\n"
        "commands read it with --session. --circular keeps only the latest part, in\n"
        "memory, and --save-when saves that when a problem shows. --rotate writes a trace\n"
        "for each period. --listen serves profiles to go tool pprof, Parca and Alloy.",
    .examples = "  kerntide start web -n nginx -o web.tide\n"
                "  kerntide start flight -p 4711 --provider Acme.Storage --circular 64M\n"
                "  kerntide start fleet -a -F 99 --rotate 10m --keep 1G --listen 7071\n"
                "  kerntide start slow -p 4711 --circular 64M \\\n"
                "      --save-when '\\Process(server)\\% Processor Time > 90 for 3s'\n",
    .run = run,
};
