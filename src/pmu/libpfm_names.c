// libpfm4 has tables for hundreds of CPUs, and relocating them takes a millisecond.
// So it is loaded only for a name that nothing else knows.
#include <perfmon/pfmlib.h>
#include <strings.h>

#include "base/text.h"
#include "os/library.h"
#include "pmu/names.h"

#define LIBRARY_NAME "libpfm.so.4"
// Its list of PMUs grows with each release, past the end that our header knows.
#define MAX_PMU_ID 4096

// pfm_perf_encode_arg_t, whose header cannot be included beside the kernel's.
struct encode_request {
    struct perf_event_attr *attributes;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

// Returns NULL if the library is missing. The library stays loaded, and starting it again does
// nothing.
static void *load(void)
{
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW);
    return library && LIBRARY_CALL(library, pfm_initialize)() == PFM_SUCCESS ? library : NULL;
}

bool libpfm_is_installed(void)
{
    return load();
}

// Gives each PMU of this CPU's cores in turn. `pmu` starts zeroed.
static bool next_core_pmu(void *library, pfm_pmu_info_t *pmu)
{
    for (unsigned id = pmu->pmu + 1; id < MAX_PMU_ID; id++) {
        *pmu = (pfm_pmu_info_t){.size = sizeof(*pmu)};
        if (LIBRARY_CALL(library, pfm_get_pmu_info)(id, pmu) == PFM_SUCCESS && pmu->is_present &&
            pmu->type == PFM_PMU_TYPE_CORE)
            return true;
    }
    return false;
}

// On a hybrid CPU that libpfm4 has no types for, it knows only the first kind of core.
static unsigned kinds_of_type(const struct pmu_devices *devices, uint32_t type)
{
    for (size_t i = 0; pmu_devices_have_core(devices) && i < devices->kinds.count; i++)
        if (devices->kinds.items[i].device->type == type)
            return 1U << i;
    return 1;
}

static int encode(void *library, struct pmu_devices *devices, const char *name,
                  struct pmu_event *event)
{
    struct perf_event_attr attributes = {.size = sizeof(attributes)};
    struct encode_request request = {.attributes = &attributes, .size = sizeof(request)};
    int status = LIBRARY_CALL(library, pfm_get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3,
                                                                  PFM_OS_PERF_EVENT, &request);
    if (status != PFM_SUCCESS)
        return status;
    pfm_event_info_t info = {.size = sizeof(info)};
    LIBRARY_CALL(library, pfm_get_event_info)(request.index, PFM_OS_PERF_EVENT, &info);
    struct coded_event coded = {
        .origin = "libpfm4",
        .description = info.desc,
        .mismatch = "LIBPFM_FORCE_PMU may have chosen another CPU's code for it; unset that",
        .kinds = getenv("LIBPFM_FORCE_PMU") ? 0 : kinds_of_type(devices, attributes.type),
        .config = attributes.config,
        .config1 = attributes.config1,
    };
    coded_event_apply(devices, &coded, event);
    event->exclude_user = attributes.exclude_user;
    event->exclude_kernel = attributes.exclude_kernel;
    return PFM_SUCCESS;
}

struct error *libpfm_names_find(struct pmu_devices *devices, const char *name,
                                struct pmu_event *event)
{
    void *library;
    // libpfm4 would stop reading at a comma.
    if (strchr(name, ',') || !(library = load()))
        return NULL;
    const char *separator = strstr(name, "::");
    int failure = PFM_ERR_NOTFOUND;
    bool has_pmu = false;
    for (pfm_pmu_info_t pmu = {0}; next_core_pmu(library, &pmu);) {
        AUTO_FREE char *full = text_format("%s::%s", pmu.name, separator ? separator + 2 : name);
        if (separator && strcasecmp(full, name) != 0)
            continue;
        has_pmu = true;
        int status = encode(library, devices, full, event);
        failure = status == PFM_ERR_NOTFOUND ? failure : status;
    }
    if (separator && !has_pmu)
        return error_usage("libpfm4 has no '%.*s' for the cores of this CPU; leave that prefix out",
                           (int)(separator - name), name);
    // A wrong unit mask is a misspelling like any other.
    if (event->origin || failure == PFM_ERR_NOTFOUND || failure == PFM_ERR_ATTR)
        return NULL;
    return error_usage("libpfm4 says: %s; see its forms with: kerntide sources '%.*s*'",
                       LIBRARY_CALL(library, pfm_strerror)(failure),
                       (int)strcspn(separator ? separator + 2 : name, ":."),
                       separator ? separator + 2 : name);
}

static void list_event(void *library, int index, struct arena *arena, struct text_vector *ret)
{
    pfm_event_info_t info = {.size = sizeof(info)};
    if (LIBRARY_CALL(library, pfm_get_event_info)(index, PFM_OS_PERF_EVENT, &info) != PFM_SUCCESS)
        return;
    size_t before = ret->count;
    for (int i = 0; i < info.nattrs; i++) {
        pfm_event_attr_info_t attribute = {.size = sizeof(attribute)};
        if (LIBRARY_CALL(library, pfm_get_event_attr_info)(index, i, PFM_OS_PERF_EVENT,
                                                           &attribute) == PFM_SUCCESS &&
            attribute.type == PFM_ATTR_UMASK)
            vector_push(ret, arena_format(arena, "%s.%s", info.name, attribute.name));
    }
    if (ret->count == before)
        vector_push(ret, info.name);
}

void libpfm_names_list(struct arena *arena, struct text_vector *ret)
{
    void *library = load();
    if (!library)
        return;
    for (pfm_pmu_info_t pmu = {0}; next_core_pmu(library, &pmu);)
        for (int index = pmu.first_event; index >= 0;
             index = LIBRARY_CALL(library, pfm_get_event_next)(index))
            list_event(library, index, arena, ret);
}
