// Whether an event works is found by opening it: only the kernel knows.
#include <errno.h>
#include <sched.h>

#include "base/bytes.h"
#include "base/numbers.h"
#include "os/file.h"
#include "pmu/catalog.h"
#include "system/perf_access.h"

static int open_disabled(const struct pmu_event *event, const struct pmu_encoding *encoding,
                         enum pmu_use use, int leader_fd)
{
    struct perf_event_attr attributes = pmu_attributes(event, encoding);
    attributes.disabled = true;
    // User mode is open to every user.
    if (!event->cannot_exclude && !event->kernel_only && !event->exclude_user)
        attributes.exclude_kernel = attributes.exclude_hv = true;
    if (use == PMU_SAMPLE) {
        attributes.sample_period = pmu_event_interval(event, 0);
        attributes.sample_type = PERF_SAMPLE_IP;
    }
    if (!event->cpu_wide_only)
        return perf_event_open_in_group(&attributes, 0, -1, leader_fd);
    return perf_event_open(&attributes, -1,
                           encoding->cpus.count ? (int)encoding->cpus.items[0] : sched_getcpu());
}

// Returns 0 or an errno.
static int try_open(const struct pmu_event *event, const struct pmu_encoding *encoding,
                    enum pmu_use use)
{
    struct pmu_event tried = use == PMU_COUNT ? pmu_event_for_counting(event) : *event;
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

bool pmu_event_is_unknown_to(const struct pmu_event *event, const struct pmu_encoding *encoding)
{
    return means_no_such_event(try_open(event, encoding, PMU_COUNT));
}

bool pmu_event_samples_only_cpus(const struct pmu_event *event)
{
    struct pmu_event on_cpu = *event;
    on_cpu.cpu_wide_only = true;
    return try_open(event, event->encodings.items, PMU_SAMPLE) == EINVAL &&
           !means_no_such_event(try_open(&on_cpu, event->encodings.items, PMU_SAMPLE));
}

static struct error *explain_denial(const struct pmu_event *event, int number)
{
    TRY(perf_check_user_sampling());
    struct error *err = event->cpu_wide_only ? perf_check_whole_system() : NULL;
    if (err)
        return error_context(err, "it belongs to whole CPUs");
    if (event->cannot_exclude || event->kernel_only || event->exclude_user)
        err = perf_check_kernel_sampling();
    if (err)
        return error_context(err, event->uses_ibs ? "AMD's precise samples need kernel mode"
                                                  : "it needs kernel mode");
    // Some bits need more privilege, such as AnyThread, which sees what the core's other thread
    // does.
    return perf_check_whole_system() ?: error_system(number, "the kernel refuses it");
}

static struct error *explain(const struct pmu_event *event, const struct pmu_encoding *encoding,
                             enum pmu_use use, int number)
{
    if (number == EACCES || number == EPERM || number == ENOSYS)
        return explain_denial(event, number);
    struct pmu_event plain = pmu_event_for_counting(event);
    if (event->precision && !try_open(&plain, encoding, use))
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

struct error *pmu_event_try(const struct pmu_event *event, enum pmu_use use)
{
    struct pmu_event counted = pmu_event_for_counting(event);
    event = use == PMU_COUNT ? &counted : event;
    if (!event->encodings.count)
        return error_failure("%s", event->absence);
    if (use == PMU_SAMPLE && !event->max_interval)
        return error_failure("it can only be counted; read it with %skerntide stat",
                             pmu_event_needs_slots(event) ? "" : "--pmc or ");
    if (event->kernel_only && event->exclude_kernel)
        return error_failure("it happens only in the kernel, so it would read 0; leave out :u");
    if (event->cannot_exclude && (event->exclude_user || event->exclude_kernel))
        return error_failure(event->uses_ibs
                                 ? "AMD's precise samples cannot leave out a mode; leave out u "
                                   "and k, or p"
                                 : "it cannot tell user mode from kernel mode; leave out the "
                                   "modifier");
    vector_for_each (encoding, &event->encodings) {
        int number = try_open(event, encoding, use);
        if (number)
            return explain(event, encoding, use, number);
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
        const struct pmu_event *event = NULL;
        if (succeeds(pmu_catalog_find(catalog, names[i], &event) ?: pmu_event_try(event, use)))
            buffer_printf(ret, "%s%s", ret->count ? ", " : "", names[i]);
    }
}

struct error *pmu_event_check(const struct pmu_event *event, enum pmu_use use)
{
    struct error *err = pmu_event_try(event, use);
    if (!err)
        return NULL;
    err =
        error_context(err, "cannot %s %s", use == PMU_SAMPLE ? "sample on" : "count", event->name);
    AUTO_VECTOR struct buffer working = {0};
    list_working(use, &working);
    return working.count ? error_advice(err, "these work here: %s", buffer_text(&working)) : err;
}

struct error *pmu_event_check_on_events(const struct pmu_event *event)
{
    if (pmu_event_needs_slots(event))
        return error_failure("cannot read %s on events: the kernel counts it only in a group that "
                             "slots leads; count it with kerntide stat",
                             event->name);
    return pmu_event_check(event, PMU_COUNT);
}

struct error *pmu_event_refuse_thread(const struct pmu_event *event)
{
    return error_failure("%s cannot follow a thread%s; record the whole system with -a%s",
                         event->name, event->uses_ibs ? " on this kernel" : "",
                         event->uses_ibs ? ", or leave out p" : "");
}
