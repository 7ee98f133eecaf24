#include "cli/session/rotation_options.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/text.h"
#include "cli/messages.h"
#include "rotation/period_output.h"
#include "rotation/pruning.h"

#define MIN_KEEP_SIZE (16 * KIB)

static struct error *option_rotate(const char *text, void *target)
{
    TRY(parse_duration(text, target));
    return *(uint64_t *)target >= MIN_PERIOD_NS
               ? NULL
               : error_usage("%s is too short for a file of its own; give at least 1s, such as 10m",
                             text);
}

static struct error *option_keep(const char *text, void *target)
{
    TRY(parse_size(text, target));
    uint64_t size = *(uint64_t *)target;
    return size >= MIN_KEEP_SIZE
               ? NULL
               : error_usage("%s holds next to nothing; give a size of at least %s, such as 1G",
                             format_size(size).text, format_size(MIN_KEEP_SIZE).text);
}

void add_rotation_options(struct cli_options *options, struct rotation_options *rotation)
{
    add_options(options,
                {"rotate", 0, "TIME",
                 "Write a complete trace for each such period, in the folder -o (SESSION)",
                 option_rotate, &rotation->period_ns},
                {"keep", 0, "SIZE",
                 "With --rotate, delete the session's oldest traces once they take more",
                 option_keep, &rotation->keep_size});
}

struct error *rotation_options_check(const struct record_options *options)
{
    if (options->rotation.keep_size && !options->rotation.period_ns)
        return error_usage("--keep deletes the oldest of several files; add a period for each, "
                           "such as --rotate 10m");
    if (options->rotation.period_ns && options->plan.max_size)
        return error_usage("--max-size stops a recording, and --rotate goes on; limit the folder "
                           "with --keep");
    return NULL;
}

static void warn_of_small_disk(const char *session, const struct record_options *options)
{
    struct statvfs disk;
    uint64_t keep_size = options->rotation.keep_size;
    if (statvfs(options->path, &disk) < 0 || !disk.f_blocks ||
        disk.f_bavail * disk.f_frsize >= keep_size)
        return;
    uint64_t room =
        disk.f_bavail * disk.f_frsize + prune_periods(options->path, session, UINT64_MAX, 0);
    if (room < keep_size)
        say_warning("the disk has room for only %s, so it will be full before --keep deletes "
                    "anything; give a smaller size",
                    format_size(room).text);
}

struct error *prepare_rotation(const char *session, struct record_options *options,
                               struct arena *arena, char **ret_new_folder)
{
    const char *path = options->path ?: session;
    size_t length = strlen(path);
    if (!length)
        return error_usage("-o is empty; name a folder");
    while (length && path[length - 1] == '/')
        length--;
    options->path = arena_format(arena, "%.*s/", (int)length, path);
    options->rotation.session = session;
    bool is_new = access(options->path, F_OK) < 0;
    TRY(period_folder_create(options->path));
    *ret_new_folder = is_new ? realpath(options->path, NULL) : NULL;
    if (access(options->path, W_OK | X_OK) < 0)
        return error_advice(error_system(errno, "cannot write to the folder %s", options->path),
                            "name another with -o");
    warn_of_small_disk(session, options);
    return NULL;
}

void remove_unused_folder(char **path)
{
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    if (*path && !pinned_path_init(&pinned, *path))
        rmdir(pinned.path);
    free(*path);
}

void say_rotation_started(const char *session, const struct record_options *options)
{
    const struct rotation_options *rotation = &options->rotation;
    AUTO_FREE char *limit = rotation->keep_size ? text_format("keeps the latest %s",
                                                              format_size(rotation->keep_size).text)
                                                : text_copy("deletes none without --keep");
    say("session %s is writing a trace every %s to %s, and %s; next: kerntide report --session %s "
        "--from -10s",
        session, format_nanoseconds((double)rotation->period_ns).text, options->path, limit,
        session);
}
