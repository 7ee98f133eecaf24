#include "pmu/event_files.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/text.h"
#include "pmu/json_file.h"

#define MAX_FOLDER_DEPTH 4
#define DOWNLOAD_ADVICE "get it again from its vendor"

struct loader {
    struct pmu_devices *devices;
    const char *encoding;
    struct cpu_map map;
    struct text_vector paths;
    struct coded_events *events;
};

static void loader_deinit(struct loader *loader)
{
    cpu_map_deinit(&loader->map);
    vector_deinit(&loader->paths);
}

// Appends to `ret_below` what may be folders.
static void scan_folder(struct loader *loader, const char *folder, struct text_vector *ret_below)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        if (entry->d_name[0] == '.')
            continue;
        const char *path = arena_format(&loader->devices->arena, "%s%s%s", folder,
                                        text_ends_with(folder, "/") ? "" : "/", entry->d_name);
        if (text_ends_with(path, ".json"))
            vector_push(&loader->paths, path);
        else if (entry->d_type != DT_REG)
            vector_push(ret_below, path);
    }
    if (count >= 0)
        free(entries);
}

static void find_files(struct loader *loader, const char *top)
{
    AUTO_VECTOR struct text_vector folders = {0};
    vector_push(&folders, top);
    for (size_t depth = 0, next = 0; depth < MAX_FOLDER_DEPTH; depth++)
        for (size_t level_end = folders.count; next < level_end; next++)
            scan_folder(loader, folders.items[next], &folders);
}

static const char *explain_mismatch(struct pmu_devices *devices, const char *path, bool is_arm,
                                    const struct file_scope *scope)
{
    if (scope->cpus)
        return arena_format(&devices->arena,
                            "%s is for %s, and this CPU is %s; give the list for this CPU", path,
                            scope->cpus, pmu_devices_describe_cpu(devices));
    if (scope->map_path)
        return arena_format(&devices->arena,
                            "%s has no row that says which CPU %s is for; get both again from "
                            "their vendor, and keep their names",
                            scope->map_path, path);
    return arena_format(&devices->arena, "nothing says which CPU %s is for; %s", path,
                        is_arm ? "give the list for this core, which has a cpuid"
                               : "keep its name, and put its vendor's mapfile.csv in its folder");
}

static struct error *load_file(struct loader *loader, const char *path, struct file_scope scope)
{
    struct pmu_devices *devices = loader->devices;
    json_auto_t *document = NULL;
    TRY(json_file_read(path, loader->encoding, DOWNLOAD_ADVICE, &document));
    const json_t *arm_list = json_object_get(document, "events");
    const json_t *x86_list = json_object_get(document, "Events") ?: document;
    size_t first = loader->events->count;
    struct error *err = arm_list ? read_arm_events(devices, arm_list, loader->events)
                                 : read_x86_events(devices, x86_list, loader->events);
    if (err)
        return error_advice(error_context(err, "%s", path), DOWNLOAD_ADVICE);

    if (arm_list)
        scope = read_arm_scope(devices, document);
    const char *mismatch = explain_mismatch(devices, path, arm_list, &scope);
    for (size_t i = first; i < loader->events->count; i++) {
        struct coded_event *event = &loader->events->items[i];
        event->origin = "file";
        event->kinds &= scope.kinds;
        event->mismatch = scope.kinds ? "it is for a kind of core that this CPU lacks" : mismatch;
    }
    return NULL;
}

// With `only_ours`, a file that a map gives to other CPUs is not even parsed.
static struct error *load_files(struct loader *loader, bool only_ours)
{
    vector_for_each (path, &loader->paths) {
        struct file_scope scope;
        TRY(cpu_map_find(&loader->map, loader->devices, *path, &scope));
        if (scope.is_of_core && (!only_ours || scope.kinds || !scope.cpus))
            TRY(load_file(loader, *path, scope));
    }
    return NULL;
}

static struct error *load_folder(struct loader *loader, const char *path)
{
    struct coded_events *events = loader->events;
    size_t first = events->count, kept = first;
    find_files(loader, path);
    TRY(load_files(loader, true));
    for (size_t i = first; i < events->count; i++)
        if (events->items[i].kinds)
            events->items[kept++] = events->items[i];
    events->count = kept;
    return kept > first ? NULL : load_files(loader, false);
}

struct error *event_files_load(struct pmu_devices *devices, const char *path, const char *encoding,
                               struct coded_events *ret)
{
    CLEANUP(loader_deinit)
    struct loader loader = {.devices = devices, .encoding = encoding, .events = ret};
    struct stat status;
    if (stat(path, &status) < 0)
        return error_advice(error_system(errno, "cannot read %s", path),
                            "give --event-file a vendor's JSON, or a folder of it");
    size_t first = ret->count;
    if (S_ISDIR(status.st_mode)) {
        TRY(load_folder(&loader, path));
    } else {
        vector_push(&loader.paths, path);
        TRY(load_files(&loader, false));
    }
    if (ret->count == first)
        return error_failure("%s lists no events of a CPU's cores; give one such as Intel's "
                             "skylake_core.json or Arm's neoverse-n1.json",
                             path);
    return NULL;
}
