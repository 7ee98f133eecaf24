// Whether a source works is found by opening it: only the kernel knows.
#include <errno.h>
#include <sched.h>

#include "base/bytes.h"
#include "base/numbers.h"
#include "base/text.h"
#include "pmu/catalog.h"
#include "system/perf_access.h"

static int open_disabled(const struct pmu_source *source, const struct pmu_encoding *encoding,
                         enum pmu_use use, int leader_fd)
{
    struct perf_event_attr attributes = pmu_attributes(source, encoding);
    attributes.disabled = true;
    // User mode is open to every user.
    if (!source->cannot_exclude && !source->kernel_only && !source->exclude_user)
        attributes.exclude_kernel = attributes.exclude_hv = true;
    if (use == PMU_SAMPLE) {
        attributes.sample_period = pmu_source_interval(source, 0);
        attributes.sample_type = PERF_SAMPLE_IP;
    }
    if (!source->cpu_wide_only)
        return perf_event_open_in_group(&attributes, 0, -1, leader_fd);
    return perf_event_open(&attributes, -1,
                           encoding->cpus.count ? (int)encoding->cpus.items[0] : sched_getcpu());
}

// Returns 0 or an errno.
static int try_open(const struct pmu_source *source, const struct pmu_encoding *encoding,
                    enum pmu_use use)
{
    struct pmu_source tried = use == PMU_COUNT ? pmu_source_for_counting(source) : *source;
    struct pmu_encoding slots = pmu_slots_for(encoding);
    AUTO_CLOSE int leader_fd =
        encoding->needs_slots ? open_disabled(&tried, &slots, PMU_COUNT, -1) : -1;
    if (encoding->needs_slots && leader_fd < 0)
        return errno;
    AUTO_CLOSE int fd = open_disabled(&tried, encoding, use, leader_fd);
    return fd < 0 ? errno : 0;
}

static bool means_no_such_event(int number)
{
    return number == ENOENT || number == EINVAL || number == EOPNOTSUPP || number == ENODEV;
}

bool pmu_source_is_unknown_to(const struct pmu_source *source, const struct pmu_encoding *encoding)
{
    return means_no_such_event(try_open(source, encoding, PMU_COUNT));
}

bool pmu_source_samples_only_cpus(const struct pmu_source *source)
{
    struct pmu_source on_cpu = *source;
    on_cpu.cpu_wide_only = true;
    return try_open(source, source->encodings.items, PMU_SAMPLE) == EINVAL &&
           !means_no_such_event(try_open(&on_cpu, source->encodings.items, PMU_SAMPLE));
}

static struct error *explain_denial(const struct pmu_source *source, int number)
{
    TRY(perf_check_user_sampling());
    struct error *err = source->cpu_wide_only ? perf_check_whole_system() : NULL;
    if (err)
        return error_context(err, "it belongs to whole CPUs");
    if (source->cannot_exclude || source->kernel_only || source->exclude_user)
        err = perf_check_kernel_sampling();
    if (err)
        return error_context(err, source->uses_ibs ? "AMD's precise samples need kernel mode"
                                                   : "it needs kernel mode");
    // Such as AnyThread, which sees what the core's other thread does.
    return perf_check_whole_system() ?: error_system(number, "the kernel refuses it");
}

static struct error *explain(const struct pmu_source *source, const struct pmu_encoding *encoding,
                             enum pmu_use use, int number)
{
    if (number == EACCES || number == EPERM || number == ENOSYS)
        return explain_denial(source, number);
    struct pmu_source plain = pmu_source_for_counting(source);
    if (source->precision && !try_open(&plain, encoding, use))
        return error_failure("%s does not give it that precision; use fewer p modifiers",
                             encoding->pmu);
    if (use == PMU_SAMPLE && !try_open(&plain, encoding, PMU_COUNT))
        return error_failure("%s counts it, but cannot interrupt on it; read it with --pmc or "
                             "kerntide stat",
                             encoding->pmu);
    if (means_no_such_event(number))
        return error_failure("the PMU %s does not have it", encoding->pmu);
    return error_system(number, "the PMU %s refuses it", encoding->pmu);
}

struct error *pmu_source_try(const struct pmu_source *source, enum pmu_use use)
{
    struct pmu_source counted = pmu_source_for_counting(source);
    source = use == PMU_COUNT ? &counted : source;
    if (!source->encodings.count)
        return error_failure("%s", source->absence);
    if (use == PMU_SAMPLE && !source->max_interval)
        return error_failure("it can only be counted; read it with %skerntide stat",
                             pmu_source_needs_slots(source) ? "" : "--pmc or ");
    if (source->kernel_only && source->exclude_kernel)
        return error_failure("it happens only in the kernel, so it would read 0; leave out :u");
    if (source->cannot_exclude && (source->exclude_user || source->exclude_kernel))
        return error_failure(source->uses_ibs
                                 ? "AMD's precise samples cannot leave out a mode; leave out u "
                                   "and k, or p"
                                 : "it cannot tell user mode from kernel mode; leave out the "
                                   "modifier");
    vector_for_each (encoding, &source->encodings) {
        int number = try_open(source, encoding, use);
        if (number)
            return explain(source, encoding, use, number);
    }
    return NULL;
}

static void list_working(enum pmu_use use, struct buffer *ret)
{
    static const char *const names[] = {
        "cycles",           "instructions",   "branches",   "branch-misses",
        "cache-misses",     "cpu-clock",      "task-clock", "page-faults",
        "context-switches", "cpu-migrations", "msr/tsc",
    };
    struct pmu_additions none = {0};
    CLEANUP(pmu_catalog_destroyp) struct pmu_catalog *catalog = NULL;
    error_destroy(pmu_catalog_create(&none, &catalog));
    for (size_t i = 0; catalog && i < ARRAY_COUNT(names); i++) {
        const struct pmu_source *source = NULL;
        struct error *err =
            pmu_catalog_find(catalog, names[i], &source) ?: pmu_source_try(source, use);
        if (!err)
            buffer_printf(ret, "%s%s", ret->count ? ", " : "", names[i]);
        error_destroy(err);
    }
}

struct error *pmu_source_check(const struct pmu_source *source, enum pmu_use use)
{
    struct error *err = pmu_source_try(source, use);
    if (!err)
        return NULL;
    err =
        error_context(err, "cannot %s %s", use == PMU_SAMPLE ? "sample on" : "count", source->name);
    AUTO_VECTOR struct buffer working = {0};
    list_working(use, &working);
    return working.count ? error_advice(err, "these work here: %s", buffer_text(&working)) : err;
}

struct error *pmu_source_check_on_events(const struct pmu_source *source)
{
    if (pmu_source_needs_slots(source))
        return error_failure("cannot read %s on events: the kernel counts it only in a group that "
                             "slots leads; count it with kerntide stat",
                             source->name);
    return pmu_source_check(source, PMU_COUNT);
}

struct error *pmu_source_refuse_thread(const struct pmu_source *source)
{
    return error_failure("%s cannot follow a thread%s; record the whole system with -a%s",
                         source->name, source->uses_ibs ? " on this kernel" : "",
                         source->uses_ibs ? ", or leave out p" : "");
}
