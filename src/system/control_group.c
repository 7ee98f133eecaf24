#include "system/control_group.h"

#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/vfs.h>

#include "base/text.h"
#include "os/file.h"
#include "system/proc/text.h"

static bool is_group(const char *folder)
{
    struct statfs status;
    return statfs(folder, &status) == 0 && file_exists("%s/cgroup.procs", folder) &&
           (status.f_type == CGROUP2_SUPER_MAGIC || status.f_type == CGROUP_SUPER_MAGIC);
}

// Only the root of version 1 has the first file, and only that of version 2 lacks the other two.
static bool is_root(const char *folder)
{
    return file_exists("%s/release_agent", folder) ||
           !(file_exists("%s/cgroup.type", folder) || file_exists("%s/tasks", folder));
}

// NULL if no mount of this type, and with this option, has the group.
static char *find_in_mounts(const char *name, const char *type, const char *option)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char *found = NULL;
    for (const struct mntent *mount; mounts && !found && (mount = getmntent(mounts));) {
        if (!text_equal(mount->mnt_type, type) || (option && !hasmntopt(mount, option)))
            continue;
        AUTO_FREE char *folder = text_format("%s/%s", mount->mnt_dir, name);
        found = is_group(folder) ? realpath(folder, NULL) : NULL;
    }
    if (mounts)
        endmntent(mounts);
    return found;
}

struct error *control_group_find(const char *name, char **ret_folder)
{
    // Perf events can follow a group in the first two kinds of hierarchy.
    AUTO_FREE char *folder = is_group(name) ? realpath(name, NULL)
                                            : find_in_mounts(name, "cgroup", "perf_event")
                                                  ?: find_in_mounts(name, "cgroup2", NULL)
                                                  ?: find_in_mounts(name, "cgroup", NULL);
    if (!folder)
        return error_failure("there is no control group %s; give its folder under /sys/fs/cgroup, "
                             "or the path that /proc/PID/cgroup shows for one of its processes",
                             name);
    if (is_root(folder))
        return error_usage("the control group %s holds the whole system; record that with -a",
                           folder);
    *ret_folder = take_pointer(folder);
    return NULL;
}

void control_group_list_processes(const char *folder, struct id_vector *ret)
{
    AUTO_VECTOR struct buffer list = {0};
    FTS *walk =
        fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_D || file_read(&list, "%s/cgroup.procs", entry->fts_path))
            continue;
        for_each_line (line, buffer_text(&list)) {
            // A process outside our pid namespace is listed as 0.
            pid_t pid = (pid_t)strtol(line, NULL, 10);
            if (pid && pid != getpid())
                vector_push(ret, (unsigned)pid);
        }
    }
    if (walk)
        fts_close(walk);
}
