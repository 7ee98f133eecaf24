// Definitions that outlive a command, in one JSON file for each user:
//
//     {"version": 1, "sources": [{"name": "SplitLock", "vendor": "INTEL", "event": 244, ...}]}
//
// Every later release must read it. So a member that is absent has its default, and a change is
// made to the parsed document, which keeps the members that this release does not know. The version
// rises only for a change that an older release would misread.
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <pwd.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/suggest.h"
#include "base/text.h"
#include "os/file.h"
#include "os/sudo.h"
#include "pmu/definition.h"
#include "pmu/json_file.h"

#define STORE_VERSION 1
#define REPAIR_ADVICE "correct it, or delete it and record with the profiles again"

struct store {
    char *folder, *path;
    int lock_fd;
    struct pinned_path pinned; // Set once the store is acquired.
    json_t *document, *entries;
    struct pmu_definitions definitions; // One for each entry, with the document's text.
};

static void store_deinit(struct store *store)
{
    free(store->folder);
    free(store->path);
    cleanup_descriptor(&store->lock_fd);
    pinned_path_deinit(&store->pinned);
    json_decref(store->document);
    vector_deinit(&store->definitions);
}

static struct store store_locate(void)
{
    const char *chosen = secure_getenv("XDG_CONFIG_HOME"), *home = secure_getenv("HOME");
    if (!home || *home != '/') {
        const struct passwd *account = getpwuid(geteuid());
        home = account ? account->pw_dir : "/nonexistent";
    }
    char *folder = chosen && *chosen == '/' ? text_format("%s/kerntide", chosen)
                                            : text_format("%s/.config/kerntide", home);
    return (struct store){folder, text_format("%s/sources.json", folder), .lock_fd = -1};
}

static struct error *read_entry(json_t *entry, struct pmu_definition *ret)
{
    struct cpu_identity cpu = {NULL, CPU_ANY, CPU_ANY, CPU_ANY};
    const char *name = NULL, *origin = "";
    json_int_t event = 0, unit_mask = 0, counter_mask = 0, interval = 0;
    int invert = 0, any_thread = 0, edge = 0;
    json_error_t failure;
    if (json_unpack_ex(entry, &failure, 0, "{ss s?s ss s?i s?i s?i sI s?I s?I s?b s?b s?b s?I}",
                       "name", &name, "origin", &origin, "vendor", &cpu.vendor, "family",
                       &cpu.family, "model", &cpu.model, "stepping", &cpu.stepping, "event", &event,
                       "unit_mask", &unit_mask, "counter_mask", &counter_mask, "invert", &invert,
                       "any_thread", &any_thread, "edge", &edge, "interval", &interval) < 0)
        return error_failure("%s", failure.text);
    if ((uint64_t)(event | unit_mask | counter_mask) > UINT32_MAX || interval < 0)
        return error_failure("a number is out of range");
    *ret = (struct pmu_definition){
        .name = name,
        .origin = origin,
        .cpu = cpu,
        .event = (uint32_t)event,
        .unit_mask = (uint32_t)unit_mask,
        .counter_mask = (uint32_t)counter_mask,
        .invert = invert,
        .any_thread = any_thread,
        .edge = edge,
        .interval = (uint64_t)interval,
        .persist = true,
    };
    return NULL;
}

static json_t *write_entry(const struct pmu_definition *definition)
{
    const struct cpu_identity *cpu = &definition->cpu;
    json_t *entry = json_pack("{ss ss si si si sI sI sI sb sb sb sI}", "name", definition->name,
                              "vendor", cpu->vendor, "family", cpu->family, "model", cpu->model,
                              "stepping", cpu->stepping, "event", (json_int_t)definition->event,
                              "unit_mask", (json_int_t)definition->unit_mask, "counter_mask",
                              (json_int_t)definition->counter_mask, "invert", definition->invert,
                              "any_thread", definition->any_thread, "edge", definition->edge,
                              "interval", (json_int_t)(definition->interval & INT64_MAX));
    // This leaves out a path that is not UTF-8.
    json_object_set_new(entry, "origin", json_string(definition->origin));
    return entry;
}

static struct error *store_read(struct store *store)
{
    // A home that this user cannot enter is another's, as after su, and holds nothing of theirs.
    if (access(store->path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
        store->document = json_pack("{si s[]}", "version", STORE_VERSION, "sources");
    else
        TRY(json_file_read(store->path, NULL, REPAIR_ADVICE, &store->document));

    if (json_integer_value(json_object_get(store->document, "version")) > STORE_VERSION)
        return error_failure("%s was written by a later release; upgrade kerntide", store->path);
    store->entries = json_object_get(store->document, "sources");
    if (!json_is_array(store->entries))
        return error_failure("%s has no list of sources; " REPAIR_ADVICE, store->path);
    for (size_t i = 0; i < json_array_size(store->entries); i++) {
        struct error *err =
            read_entry(json_array_get(store->entries, i), vector_slot(&store->definitions, i));
        if (err)
            return error_advice(error_context(err, "%s: source %zu", store->path, i + 1),
                                REPAIR_ADVICE);
    }
    return NULL;
}

static struct error *refuse_change(const struct store *store, int number)
{
    if (number == ELOOP && sudo_is_active())
        return error_failure("cannot write %s: " SUDO_LINK_PROBLEM
                             "; set XDG_CONFIG_HOME to the real path",
                             store->path);
    return error_advice(error_system(number, "cannot write %s", store->path),
                        "set XDG_CONFIG_HOME to a folder that you can write to");
}

// Under sudo the store is usually root's own, and then stays so. Returns an errno.
static int make_folder(const char *path)
{
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    int failure = pinned_path_init(&pinned, path) ?: (mkdir(pinned.path, 0700) < 0 ? errno : 0);
    if (!failure && sudo_user_owns(pinned.folder_fd)) {
        AUTO_CLOSE int fd = open(pinned.path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        sudo_give_to_user(fd);
    }
    return failure == EEXIST ? 0 : failure;
}

// Reads the store, and keeps other writers out until it is released.
static struct error *store_acquire(struct store *store)
{
    for (char *slash = store->folder; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        make_folder(store->folder);
        *slash = '/';
    }
    int failure = make_folder(store->folder) ?: pinned_path_init(&store->pinned, store->path);
    if (failure)
        return refuse_change(store, failure);
    AUTO_FREE char *folder = pinned_path_beside(&store->pinned, ".");
    store->lock_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->lock_fd < 0)
        return refuse_change(store, errno);
    // A failure is ignored: even without locks, the file is replaced whole.
    flock(store->lock_fd, LOCK_EX);
    return store_read(store);
}

static struct error *store_write(const struct store *store)
{
    AUTO_FREE char *body = json_dumps(store->document, JSON_INDENT(2));
    AUTO_FREE char *text = text_format("%s\n", body);
    AUTO_FREE char *draft = text_format("%s.XXXXXX", store->pinned.path);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return refuse_change(store, errno);
    if (sudo_user_owns(store->lock_fd))
        sudo_give_to_user(fd);
    int failure = file_write_all(fd, text, strlen(text));
    if (!failure && (fsync(fd) < 0 || rename(draft, store->pinned.path) < 0))
        failure = errno;
    if (failure) {
        unlink(draft);
        return refuse_change(store, failure);
    }
    fsync(store->lock_fd);
    return NULL;
}

// Removes the definitions of that name that are for exactly `cpu`, or for any if it is NULL.
static bool store_remove(struct store *store, const char *name, const struct cpu_identity *cpu)
{
    bool removed = false;
    for (size_t i = json_array_size(store->entries); i-- > 0;) {
        struct pmu_definition old = {.name = ""};
        error_destroy(read_entry(json_array_get(store->entries, i), &old));
        if (strcasecmp(old.name, name) == 0 &&
            (!cpu || (cpu_identity_vendor(cpu) == cpu_identity_vendor(&old.cpu) &&
                      cpu->family == old.cpu.family && cpu->model == old.cpu.model &&
                      cpu->stepping == old.cpu.stepping)))
            removed |= json_array_remove(store->entries, i) == 0;
    }
    return removed;
}

struct error *pmu_definitions_persist(const struct pmu_definitions *definitions)
{
    bool any = false;
    vector_for_each (definition, definitions)
        any |= definition->persist;
    if (!any)
        return NULL;

    CLEANUP(store_deinit) struct store store = store_locate();
    TRY(store_acquire(&store));
    vector_for_each (definition, definitions) {
        if (!definition->persist)
            continue;
        store_remove(&store, definition->name, &definition->cpu);
        if (json_array_append_new(store.entries, write_entry(definition)) < 0)
            return error_failure("cannot store %s; give it an architecture, and a name in UTF-8",
                                 definition->name);
    }
    return store_write(&store);
}

struct error *pmu_definitions_load(struct arena *arena, struct pmu_definitions *ret)
{
    CLEANUP(store_deinit) struct store store = store_locate();
    TRY(store_read(&store));
    vector_for_each (definition, &store.definitions) {
        definition->name = arena_copy_text(arena, definition->name);
        definition->cpu.vendor = arena_copy_text(arena, definition->cpu.vendor);
        definition->origin =
            arena_copy_text(arena, *definition->origin ? definition->origin : store.path);
        vector_push(ret, *definition);
    }
    return NULL;
}

struct error *pmu_definitions_forget(const char *name)
{
    CLEANUP(store_deinit) struct store store = store_locate();
    TRY(access(store.path, F_OK) == 0 ? store_acquire(&store) : store_read(&store));
    if (store_remove(&store, name, NULL))
        return store_write(&store);

    AUTO_VECTOR struct text_vector names = {0};
    vector_for_each (definition, &store.definitions)
        vector_push(&names, definition->name);
    AUTO_FREE char *near = suggest_names(name, &names);
    if (near)
        return error_usage("no source named '%s' is stored; did you mean %s?", name, near);
    return error_usage("no source named '%s' is stored; see those that are with: kerntide sources "
                       "--stored",
                       name);
}
