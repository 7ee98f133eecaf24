// A name is looked for in one family of names after another, from the most specific to the slowest
// to load. What the request itself names wins even when it is for another CPU: the user is then
// told so, instead of being given something else under the same name.
#include "pmu/catalog.h"

#include <strings.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/string_pool.h"
#include "base/suggest.h"
#include "base/text.h"
#include "pmu/driver_rules.h"
#include "pmu/event_files.h"
#include "system/tracepoints/tracepoints.h"

#define MAX_PRECISION 3

struct pmu_catalog {
    struct pmu_devices devices;
    struct coded_events defined, listed, stored;
    bool has_read_stored;
    VECTOR(struct pmu_event *) events;
};

struct error *pmu_catalog_create_at(const char *root, const struct pmu_additions *additions,
                                    struct pmu_catalog **ret)
{
    CLEANUP(pmu_catalog_destroyp) struct pmu_catalog *catalog = allocate(1, sizeof(*catalog));
    pmu_devices_init(&catalog->devices, root);
    vector_for_each (definition, &additions->definitions)
        vector_push(&catalog->defined,
                    coded_event_define(&catalog->devices, definition, "profile"));
    vector_for_each (path, &additions->event_files)
        TRY(event_files_load(&catalog->devices, *path, additions->encoding, &catalog->listed));
    *ret = take_pointer(catalog);
    return NULL;
}

struct error *pmu_catalog_create(const struct pmu_additions *additions, struct pmu_catalog **ret)
{
    return pmu_catalog_create_at("", additions, ret);
}

void pmu_catalog_destroy(struct pmu_catalog *catalog)
{
    vector_for_each (event, &catalog->events)
        vector_deinit(&(*event)->encodings);
    vector_deinit(&catalog->events);
    vector_deinit(&catalog->defined);
    vector_deinit(&catalog->listed);
    vector_deinit(&catalog->stored);
    pmu_devices_deinit(&catalog->devices);
    free(catalog);
}

static struct error *read_stored(struct pmu_catalog *catalog)
{
    if (catalog->has_read_stored)
        return NULL;
    AUTO_VECTOR struct pmu_definitions definitions = {0};
    TRY(pmu_definitions_load(&catalog->devices.arena, &definitions));
    vector_for_each (definition, &definitions)
        vector_push(&catalog->stored, coded_event_define(&catalog->devices, definition, "stored"));
    catalog->has_read_stored = true;
    return NULL;
}

static bool has_for_this_cpu(const struct coded_events *events, const char *name)
{
    vector_for_each (coded, events)
        if (coded->kinds && strcasecmp(coded->name, name) == 0)
            return true;
    return false;
}

static void find_raw_code(struct pmu_devices *devices, const char *name, struct pmu_event *event)
{
    if (*name != 'r')
        return;
    const char *digits = name + (strncasecmp(name, "r0x", 3) == 0 ? 3 : 1);
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (!length || length > 16 || digits[length])
        return;
    struct coded_event coded = {
        .origin = "raw",
        .kinds = ALL_CORE_KINDS,
        .config = strtoull(digits, NULL, 16),
    };
    coded_event_apply(devices, &coded, event);
}

static void find_tracepoint(const char *name, struct pmu_event *event)
{
    if (!strchr(name, ':'))
        return;
    CLEANUP(tracepoints_destroyp) struct tracepoints *tracepoints = NULL;
    error_destroy(tracepoints_create(&tracepoints));
    const struct tep_event *found = tracepoints ? tracepoints_find_named(tracepoints, name) : NULL;
    if (!found)
        return;
    *event = (struct pmu_event){
        .name = event->name,
        .origin = "tracepoint",
        .unit = "events",
        .default_interval = 1,
        .min_interval = 1,
        .max_interval = INT32_MAX,
        .kernel_only = true,
    };
    vector_push(&event->encodings, {"tracepoint", PERF_TYPE_TRACEPOINT, tracepoint_id(found)});
}

// `name` has no modifiers. The event is left without an origin if nothing knows it.
static struct error *search(struct pmu_catalog *catalog, const char *name, struct pmu_event *event)
{
    struct pmu_devices *devices = &catalog->devices;
    if (!has_for_this_cpu(&catalog->defined, name))
        generic_names_find(devices, name, event);
    if (!event->origin &&
        (has_for_this_cpu(&catalog->defined, name) || !has_for_this_cpu(&catalog->listed, name)))
        coded_events_find(devices, &catalog->defined, name, event);
    if (!event->origin)
        coded_events_find(devices, &catalog->listed, name, event);
    if (!event->origin)
        find_raw_code(devices, name, event);
    if (!event->origin && !strchr(name, '/'))
        TRY(read_stored(catalog));
    if (!event->origin && has_for_this_cpu(&catalog->stored, name))
        coded_events_find(devices, &catalog->stored, name, event);
    if (!event->origin)
        TRY(sysfs_names_find(devices, name, event));
    if (!event->origin)
        TRY(libpfm_names_find(devices, name, event));
    if (!event->origin)
        coded_events_find(devices, &catalog->stored, name, event);
    if (!event->origin)
        find_tracepoint(name, event);
    return NULL;
}

// Cuts the modifiers from the end of NAME:ukp or PMU/TERMS/ukp, and returns them.
static const char *cut_modifiers(char *name)
{
    char *separator = name + pmu_name_stem_length(name);
    if (!*separator)
        return "";
    *separator = '\0';
    return separator + 1;
}

static struct error *apply_modifiers(const char *modifiers, struct pmu_event *event)
{
    bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');
    if (user || kernel) {
        event->exclude_user = !user;
        event->exclude_kernel = !kernel;
    }
    for (const char *letter = modifiers; *letter; letter++)
        event->precision += *letter == 'p';
    return event->precision > MAX_PRECISION ? error_usage("the highest precision is ppp; use that")
                                            : NULL;
}

static void note_coverage(struct pmu_devices *devices, struct pmu_event *event)
{
    if (!event->encodings.count) {
        event->absence = event->absence ?: pmu_devices_explain_lack(devices);
        return;
    }
    event->absence = NULL;
    if (!event->encodings.items[0].takes_counter)
        return;
    vector_for_each (kind, &devices->kinds) {
        bool covered = false;
        vector_for_each (encoding, &event->encodings)
            covered |= encoding->pmu == kind->device->name;
        if (!covered)
            event->limit =
                arena_format(&devices->arena, "%s %s (CPUs %s)",
                             event->limit ? arena_format(&devices->arena, "%s or", event->limit)
                                          : "it is not counted on",
                             kind->device->name, kind->device->cpu_list);
    }
}

static struct error *refuse_name(struct pmu_catalog *catalog, const char *name)
{
    AUTO_VECTOR struct text_vector names = {0};
    TRY(pmu_catalog_names(catalog, PMU_NAMES_ALL, &names));
    const char *colon = strrchr(name, ':');
    vector_for_each (known, &names)
        if (colon && strlen(*known) == (size_t)(colon - name) &&
            strncasecmp(*known, name, strlen(*known)) == 0)
            return error_usage("'%s' is not a modifier of %s; choose from u, k and p", colon + 1,
                               *known);

    struct error *err = error_usage("there is no source named '%s'", name);
    AUTO_FREE char *near = *name ? suggest_names(name, &names) : NULL;
    if (!near && colon)
        near = tracepoints_suggest(name);
    if (near)
        return error_advice(err, "did you mean %s?", near);
    return error_advice(err,
                        "see kerntide sources --all, or give the vendor's list with "
                        "--event-file%s",
                        libpfm_is_installed() ? "" : ", or install libpfm4");
}

static struct pmu_event *add_event(struct pmu_catalog *catalog, const char *name)
{
    struct arena *arena = &catalog->devices.arena;
    struct pmu_event *event = arena_allocate(arena, sizeof(*event));
    vector_push(&catalog->events, event);
    event->name = arena_copy_text(arena, name);
    return event;
}

const struct pmu_event *pmu_catalog_define(struct pmu_catalog *catalog,
                                           const struct pmu_definition *definition)
{
    struct pmu_event *event = add_event(catalog, definition->name);
    struct coded_event coded = coded_event_define(&catalog->devices, definition, "stored");
    coded_event_apply(&catalog->devices, &coded, event);
    driver_rules_apply(&catalog->devices, event);
    note_coverage(&catalog->devices, event);
    return event;
}

static struct error *find(struct pmu_catalog *catalog, const char *name, enum pmu_use use,
                          const struct pmu_event **ret)
{
    struct pmu_event *event = add_event(catalog, name);
    AUTO_FREE char *bare = text_copy(name);
    const char *modifiers = cut_modifiers(bare);
    struct error *err = search(catalog, bare, event) ?: apply_modifiers(modifiers, event);
    if (err)
        return error_context(err, "source '%s'", name);
    if (!event->origin)
        return refuse_name(catalog, bare);
    if (use == PMU_COUNT)
        *event = pmu_event_for_counting(event);
    driver_rules_apply(&catalog->devices, event);
    note_coverage(&catalog->devices, event);
    *ret = event;
    return NULL;
}

struct error *pmu_catalog_find(struct pmu_catalog *catalog, const char *name,
                               const struct pmu_event **ret)
{
    return find(catalog, name, PMU_SAMPLE, ret);
}

struct error *pmu_catalog_find_counted(struct pmu_catalog *catalog, const char *name,
                                       const struct pmu_event **ret)
{
    return find(catalog, name, PMU_COUNT, ret);
}

static void list_events(const struct coded_events *events, struct text_vector *ret)
{
    vector_for_each (coded, events)
        vector_push(ret, coded->name);
}

static void append_distinct(const struct text_vector *names, struct text_vector *ret)
{
    CLEANUP(string_pool_deinit) struct string_pool seen = {0};
    uint32_t newest = 0;
    vector_for_each (name, names) {
        AUTO_FREE char *folded = text_to_lower_case(text_copy(*name));
        uint32_t id = string_pool_id(&seen, folded);
        if (id > newest)
            vector_push(ret, *name);
        newest = maximum(newest, id);
    }
}

struct error *pmu_catalog_names(struct pmu_catalog *catalog, unsigned sets, struct text_vector *ret)
{
    AUTO_VECTOR struct text_vector names = {0};
    if (sets & PMU_NAMES_COMMON) {
        generic_names_list(&names);
        sysfs_names_list(&catalog->devices, &names);
        list_events(&catalog->defined, &names);
        list_events(&catalog->listed, &names);
    }
    if (sets & PMU_NAMES_STORED) {
        TRY(read_stored(catalog));
        list_events(&catalog->stored, &names);
    }
    if (sets & PMU_NAMES_RARE) {
        generic_names_list_rare(&catalog->devices.arena, &names);
        libpfm_names_list(&catalog->devices.arena, &names);
    }
    append_distinct(&names, ret);
    return NULL;
}

struct error *pmu_catalog_find_topdown(struct pmu_catalog *catalog, struct topdown_methods *ret)
{
    return topdown_find_methods(&catalog->devices, ret);
}

const char *pmu_catalog_explain_precision(const struct pmu_catalog *catalog,
                                          const struct pmu_event *event)
{
    if (!event->precision || !event->encodings.count || !event->encodings.items->takes_counter)
        return NULL;
    if (cpu_identity_vendor(&catalog->devices.kinds.items[0].identity) == CPU_VENDOR_ARM)
        return "Arm's driver ignores p, so samples skid as they do without it";
    if (event->uses_ibs)
        return "p samples by IBS, in both modes and at multiples of 16";
    static const char *const levels[] = {"p asks for a constant skid", "pp asks for no skid",
                                         "ppp requires no skid"};
    return levels[event->precision - 1];
}

const char *pmu_catalog_summary(struct pmu_catalog *catalog)
{
    struct pmu_devices *devices = &catalog->devices;
    const char *text = pmu_devices_describe_cpu(devices);
    if (!pmu_devices_have_core(devices))
        return arena_format(&devices->arena, "%s: %s", text, pmu_devices_explain_lack(devices));
    vector_for_each (kind, &devices->kinds) {
        text = arena_format(&devices->arena, "%s, PMU %s", text, kind->device->name);
        if (devices->kinds.count > 1)
            text = arena_format(&devices->arena, "%s on CPUs %s", text, kind->device->cpu_list);
    }
    return text;
}
