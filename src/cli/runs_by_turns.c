#include "cli/runs_by_turns.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "analysis/command_ending.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/recorder.h"
#include "cli/repeated_runs.h"
#include "os/file.h"
#include "os/temporary_file.h"

#define SHELL "/bin/sh"

static const char *const side_names[] = {"old", "new"};

// Our own standard input and output, while the commands have /dev/null in their place: every run
// must read the same, and none may write into the answer.
struct kept_streams {
    int fds[2];
};

static void kept_streams_deinit(struct kept_streams *kept)
{
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++) {
        if (kept->fds[fd] >= 0)
            dup2(kept->fds[fd], fd);
        cleanup_descriptor(&kept->fds[fd]);
    }
}

static struct error *kept_streams_init(struct kept_streams *kept)
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return error_system(errno, "cannot open /dev/null for the commands");
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++) {
        kept->fds[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        dup2(null, fd);
    }
    return NULL;
}

static struct error *parse_record_options(const struct turns_request *request, char **command,
                                          struct arena *arena, struct record_options *ret)
{
    AUTO_VECTOR struct text_vector words = {0};
    vector_push(&words, "record");
    if (request->with_probes)
        vector_push(&words, "--probes");
    for (size_t i = 0; i < request->record_options.count; i++)
        vector_push(&words, request->record_options.items[i]);
    vector_push(&words, "--");
    vector_push(&words, SHELL);
    vector_push(&words, NULL);
    char **arguments = arena_copy(arena, words.items, words.count * sizeof(*words.items));
    optind = 0; // Makes getopt start afresh.
    TRY(record_options_parse(ret, (int)words.count - 1, arguments));
    if (ret->plan.command != &arguments[words.count - 2] || ret->repeat || ret->dry_run ||
        !text_equal(ret->path, DEFAULT_TRACE))
        return error_usage("what follows -- are options of record, without a command, -o, --repeat "
                           "or --dry-run; give --repeat and --save before it");
    ret->plan.command = command;
    ret->quiet = true;
    return NULL;
}

static struct error *make_saved_folder(const char *folder)
{
    if (access(folder, F_OK) == 0)
        return NULL;
    AUTO_FREE char *path = text_copy(folder);
    while (text_ends_with(path, "/"))
        path[strlen(path) - 1] = '\0';
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    int number = pinned_path_init(&pinned, path) ?: mkdir(pinned.path, 0777) < 0 ? errno : 0;
    if (number)
        return error_advice(error_system(number, "cannot make the folder %s", folder),
                            "give --save another");
    AUTO_CLOSE int fd = open(pinned.path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    sudo_give_to_user(fd);
    return NULL;
}

static struct error *make_temporary_folder(struct runs_by_turns *runs)
{
    AUTO_FREE char *path = text_format("%s/kerntide-runs-XXXXXX", temporary_folder());
    if (!mkdtemp(path))
        return error_advice(error_system(errno, "cannot make the folder %s", path),
                            "set TMPDIR, or give --save DIR");
    runs->temporary_folder = take_pointer(path);
    return NULL;
}

static char *set_path(const struct runs_by_turns *runs, const struct turns_request *request,
                      size_t side)
{
    return text_format("%s/%s.tide", request->folder ?: runs->temporary_folder, side_names[side]);
}

static struct error *record_run(struct runs_by_turns *runs, const struct turns_request *request,
                                const struct record_options *options, size_t side, uint64_t number,
                                struct arena *arena)
{
    AUTO_FREE char *set = set_path(runs, request, side);
    AUTO_FREE char *made = repeated_run_path(set, number);
    const char *path = arena_copy_text(arena, made);
    size_t index = side * request->count + number - 1;
    *vector_slot(&runs->paths, index) = path;
    *vector_slot(&runs->labels, index) =
        request->folder ? path : arena_format(arena, "%s run %" PRIu64, side_names[side], number);
    retire_other_runs(set, number);

    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    TRY(output_file_init(&file, path));
    struct recorder_result result;
    TRY(run_recorder(options, &file, &runs->signals, RECORDER_THEN_REPORTS, &result));
    signals_read(&runs->signals);
    if (runs->signals.stop_signal)
        return error_failure("interrupted in run %" PRIu64 " of %" PRIu64
                             ", so nothing was compared; for a shorter wait, lower --repeat",
                             number, request->count);
    if (command_failed(&result.end) && !request->ignores_failure)
        return error_failure("run %" PRIu64 " of the %s command failed: '%s' %s; mend that, or "
                             "give --ignore-failure",
                             number, side_names[side], request->commands[side],
                             describe_command_ending(&result.end, arena));
    return NULL;
}

static struct error *record_all(struct runs_by_turns *runs, const struct turns_request *request,
                                const struct record_options *options, struct arena *arena)
{
    CLEANUP(kept_streams_deinit) struct kept_streams kept = {{-1, -1}};
    TRY(kept_streams_init(&kept));
    say("recording %" PRIu64 " run%s of each command, by turns", request->count,
        plural(request->count));
    for (uint64_t turn = 0; turn < 2 * request->count; turn++) {
        // Old, new, new, old: neither side always goes first, and a steady trend cancels out.
        size_t side = (turn + 1) / 2 % 2;
        options->plan.command[2] = (char *)request->commands[side];
        TRY(record_run(runs, request, options, side, turn / 2 + 1, arena));
    }
    return NULL;
}

struct error *runs_by_turns_init(struct runs_by_turns *runs, const struct turns_request *request,
                                 struct arena *arena, int *ret_status)
{
    char *command[] = {(char *)SHELL, (char *)"-c", NULL, NULL};
    CLEANUP(record_options_deinit) struct record_options options = {0};
    TRY(parse_record_options(request, command, arena, &options));
    TRY(signals_init(&runs->signals));
    runs->holds_signals = true;
    TRY(request->folder ? make_saved_folder(request->folder) : make_temporary_folder(runs));
    struct error *err = record_all(runs, request, &options, arena);
    if (runs->signals.stop_signal)
        *ret_status = 128 + runs->signals.stop_signal;
    return err;
}

void runs_by_turns_deinit(struct runs_by_turns *runs)
{
    if (runs->temporary_folder) {
        vector_for_each (path, &runs->paths)
            if (*path)
                unlink(*path);
        rmdir(runs->temporary_folder);
    }
    if (runs->holds_signals) {
        signals_deinit(&runs->signals);
        sigprocmask(SIG_SETMASK, &runs->signals.original_mask, NULL);
    }
    free(runs->temporary_folder);
    vector_deinit(&runs->paths);
    vector_deinit(&runs->labels);
    *runs = (struct runs_by_turns){0};
}
