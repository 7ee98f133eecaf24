#include "cli/repeated_runs.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "os/sudo.h"

char *repeated_run_path(const char *path, uint64_t number)
{
    const char *name = path_base_name(path), *dot = strrchr(name, '.');
    const char *extension = dot && dot > name ? dot : name + strlen(name);
    return text_format("%.*s.%" PRIu64 "%s", (int)(extension - path), path, number, extension);
}

void expand_repeated_runs(const char *path, struct arena *arena, struct text_vector *ret)
{
    size_t before = ret->count;
    for (uint64_t number = 1; access(path, F_OK) < 0; number++) {
        AUTO_FREE char *run = repeated_run_path(path, number);
        if (access(run, F_OK) < 0)
            break;
        vector_push(ret, arena_copy_text(arena, run));
    }
    if (ret->count == before)
        vector_push(ret, path);
}

// `path` can be a directory or a device, as with -o /dev/null, and those must stay. So must a
// trace that is being written. False if the set ends here.
static bool retire(const char *path)
{
    struct stat status;
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    if (pinned_path_init(&pinned, path) || stat(pinned.path, &status) < 0 ||
        !S_ISREG(status.st_mode))
        return false;
    CLEANUP(name_claim_deinit) struct name_claim claim = {0};
    AUTO_FREE char *old = text_format("%s.old", pinned.path);
    return !name_claim_init(&claim, pinned.path) || rename(pinned.path, old) == 0;
}

struct error *claim_repeated_runs(const char *path, struct name_claim *ret)
{
    // No run has this number, so it stands for the set.
    AUTO_FREE char *set = repeated_run_path(path, 0);
    if (name_claim_init(ret, set) && !name_is_being_written(path))
        return NULL;
    return error_failure("another kerntide is recording to %s; name another file with -o, or wait "
                         "until it has finished",
                         path);
}

void retire_other_runs(const char *path, uint64_t count)
{
    retire(path);
    for (bool found = true; found;) {
        AUTO_FREE char *run = repeated_run_path(path, ++count);
        found = retire(run);
    }
}
