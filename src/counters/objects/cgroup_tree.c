#include "counters/objects/cgroup_tree.h"

#include <dirent.h>
#include <fcntl.h>

#include "base/text.h"
#include "counters/objects/mounts.h"
#include "os/file.h"

static const char *const controllers[HIERARCHY_COUNT] = {
    [HIERARCHY_CPU] = "cpu",   [HIERARCHY_CPUACCT] = "cpuacct", [HIERARCHY_MEMORY] = "memory",
    [HIERARCHY_PIDS] = "pids", [HIERARCHY_BLKIO] = "blkio",
};

static bool is_mount_of(const struct mount *mount, enum hierarchy hierarchy)
{
    if (hierarchy == HIERARCHY_UNIFIED)
        return text_equal(mount->type, "cgroup2");
    if (!text_equal(mount->type, "cgroup"))
        return false;
    AUTO_FREE char *options = text_format(",%s,", mount->options);
    AUTO_FREE char *wanted = text_format(",%s,", controllers[hierarchy]);
    return strstr(options, wanted);
}

static const char *add_group(struct cgroup_tree *tree, enum hierarchy hierarchy, const char *path,
                             uint64_t inode)
{
    struct cgroup *group = vector_slot(&tree->groups, string_pool_id(&tree->paths, path) - 1);
    group->path = string_pool_intern(&tree->paths, path);
    group->inodes[hierarchy] = inode;
    return group->path;
}

static void walk(struct cgroup_tree *tree, enum hierarchy hierarchy, struct counter_sink *sink)
{
    add_group(tree, hierarchy, "/", 1);
    AUTO_VECTOR struct text_vector pending = {0};
    vector_push(&pending, "");
    while (pending.count) {
        const char *parent = pending.items[--pending.count];
        if (!counter_sink_wants_parent(sink, parent))
            continue;
        int fd = openat(tree->fds[hierarchy], *parent ? parent + 1 : ".",
                        O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        DIR *directory = fd < 0 ? NULL : fdopendir(fd);
        if (!directory) {
            cleanup_descriptor(&fd);
            continue;
        }
        for (const struct dirent *entry; (entry = readdir(directory));) {
            if (entry->d_type != DT_DIR || text_equal(entry->d_name, ".") ||
                text_equal(entry->d_name, ".."))
                continue;
            AUTO_FREE char *path = text_format("%s/%s", parent, entry->d_name);
            vector_push(&pending, add_group(tree, hierarchy, path, entry->d_ino));
        }
        closedir(directory);
    }
}

static int compare_groups(const void *left, const void *right)
{
    return strcmp(((const struct cgroup *)left)->path, ((const struct cgroup *)right)->path);
}

struct error *cgroup_tree_init(struct cgroup_tree *tree, struct counter_sink *sink)
{
    *tree = (struct cgroup_tree){0};
    memset(tree->fds, -1, sizeof(tree->fds));
    struct kernel_files *files = counter_sink_files(sink);
    CLEANUP(mounts_deinit) struct mounts mounts = {0};
    TRY(mounts_read(files, &mounts));
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        vector_for_each (mount, &mounts.visible)
            if (tree->fds[hierarchy] < 0 && is_mount_of(mount, hierarchy))
                tree->fds[hierarchy] = kernel_directory_open(files, mount->point);
        if (tree->fds[hierarchy] >= 0)
            walk(tree, hierarchy, sink);
    }
    vector_sort(&tree->groups, compare_groups);
    return tree->groups.count ? NULL : error_failure("no cgroup file system is mounted");
}

void cgroup_tree_deinit(struct cgroup_tree *tree)
{
    for (size_t i = 0; i < HIERARCHY_COUNT; i++)
        cleanup_descriptor(&tree->fds[i]);
    string_pool_deinit(&tree->paths);
    vector_deinit(&tree->groups);
}
