#include "system/tracepoints/tracepoints.h"

#include <dirent.h>
#include <errno.h>
#include <event-parse.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/mount.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"
#include "os/file.h"
#include "os/linux_abi.h"
#include "system/perf_access.h"

struct tracepoints {
    int events_fd;
    struct tep_handle *parser;
};

// A mount that is attached nowhere: nobody else sees it, and it goes when it is closed.
static int open_private_mount(const char *folder, unsigned attributes)
{
    AUTO_CLOSE int context = sys_fsopen("tracefs", FSOPEN_CLOEXEC);
    if (context < 0 || sys_fsconfig(context, FSCONFIG_CMD_CREATE) < 0)
        return -1;
    AUTO_CLOSE int root = sys_fsmount(context, FSMOUNT_CLOEXEC, attributes);
    return root < 0 ? -1 : openat(root, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int tracefs_open_for_writing(void)
{
    return access("/sys/kernel/tracing/trace", W_OK) == 0
               ? open("/sys/kernel/tracing", O_RDONLY | O_DIRECTORY | O_CLOEXEC)
               : open_private_mount(".", 0);
}

struct error *tracepoints_create(struct tracepoints **ret)
{
    AUTO_CLOSE int fd = open("/sys/kernel/tracing/events", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        fd = open_private_mount("events", MOUNT_ATTR_RDONLY);
    if (fd < 0 && geteuid() != 0)
        return error_failure("cannot read the kernel's tracepoints: tracefs is for root alone; run "
                             "with sudo");
    if (fd < 0)
        return error_advice(error_system(errno, "cannot read the kernel's tracepoints"),
                            "try: mount -t tracefs tracefs /sys/kernel/tracing");

    struct tracepoints *tracepoints = allocate(1, sizeof(*tracepoints));
    tracepoints->events_fd = take_descriptor(&fd);
    tracepoints->parser = tep_alloc();
    if (!tracepoints->parser)
        out_of_memory(KIB);
    tep_set_loglevel(TEP_LOG_NONE);
    *ret = tracepoints;
    return NULL;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
    tep_free(tracepoints->parser);
    close(tracepoints->events_fd);
    free(tracepoints);
}

const struct tep_event *tracepoints_find(struct tracepoints *tracepoints, const char *subsystem,
                                         const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s/format", subsystem, name);
    AUTO_CLOSE int fd = file_open_regular(tracepoints->events_fd, path, 0);
    AUTO_VECTOR struct buffer format = {0};
    struct tep_event *tracepoint = NULL;
    // The result is ignored: libtraceevent also fails on a print format that it does not
    // understand, which we do not use.
    if (fd >= 0 && file_read_rest(fd, &format) == 0)
        tep_parse_format(tracepoints->parser, &tracepoint, buffer_text(&format), format.count,
                         subsystem);
    return tracepoint;
}

unsigned tracepoint_id(const struct tep_event *tracepoint)
{
    return (unsigned)tracepoint->id;
}

const struct tep_event *tracepoints_find_named(struct tracepoints *tracepoints, const char *name)
{
    AUTO_FREE char *subsystem = text_copy(name);
    char *colon = strchrnul(subsystem, ':');
    if (!*colon)
        return NULL;
    *colon = '\0';
    return tracepoints_find(tracepoints, subsystem, colon + 1);
}

// Appends the folders in `path` that match `pattern`, each after `prefix`.
static void list_folders(const struct tracepoints *tracepoints, const char *path,
                         const char *pattern, const char *prefix, struct arena *arena,
                         struct text_vector *ret)
{
    struct dirent **entries;
    int count = scandirat(tracepoints->events_fd, path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        if (entry->d_type == DT_DIR && fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0)
            vector_push(ret, arena_format(arena, "%s%s", prefix, entry->d_name));
    }
    if (count >= 0)
        free(entries);
}

static void list_matches(const struct tracepoints *tracepoints, const char *pattern,
                         struct arena *arena, struct text_vector *ret)
{
    const char *colon = strchr(pattern, ':');
    AUTO_FREE char *subsystem_pattern = text_format("%.*s", (int)(colon - pattern), pattern);
    AUTO_VECTOR struct text_vector subsystems = {0};
    list_folders(tracepoints, ".", subsystem_pattern, "", arena, &subsystems);
    // The folders under ftrace describe its own records, not tracepoints.
    vector_for_each (subsystem, &subsystems)
        if (!text_equal(*subsystem, "ftrace"))
            list_folders(tracepoints, *subsystem, colon + 1, arena_format(arena, "%s:", *subsystem),
                         arena, ret);
}

char *tracepoints_suggest(const char *typed)
{
    CLEANUP(tracepoints_destroyp) struct tracepoints *tracepoints = NULL;
    error_destroy(tracepoints_create(&tracepoints));
    if (!tracepoints)
        return NULL;
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector names = {0};
    list_matches(tracepoints, "*:*", &arena, &names);
    const char *colon = strchr(typed, ':');
    return suggest_names(typed, &names) ?: colon ? suggest_names(colon + 1, &names) : NULL;
}

struct error *tracepoints_match(const char *pattern, struct arena *arena, struct text_vector *ret)
{
    CLEANUP(tracepoints_destroyp) struct tracepoints *tracepoints = NULL;
    struct error *refusal = tracepoints_create(&tracepoints);
    if (!tracepoints)
        return refusal;
    size_t before = ret->count;
    list_matches(tracepoints, pattern, arena, ret);
    if (ret->count > before)
        return NULL;
    AUTO_FREE char *near = tracepoints_suggest(pattern);
    if (near)
        return error_usage("this kernel has no tracepoint %s; did you mean %s?", pattern, near);
    return error_usage(
        "this kernel has no tracepoint %s; if it is a driver's, load that first, and "
        "see what there is with: kerntide record --dry-run --trace '*:*'",
        pattern);
}

struct error *tracepoints_check_access(void)
{
    CLEANUP(tracepoints_destroyp) struct tracepoints *tracepoints = NULL;
    TRY(tracepoints_create(&tracepoints));
    return perf_check_tracepoint_data();
}
