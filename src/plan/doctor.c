#include "plan/doctor.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "plan/functions.h"
#include "pmu/catalog.h"
#include "system/bpf/programs.h"
#include "system/perf_access.h"
#include "system/tracepoints/tracepoints.h"

// Enough for 10 kHz without loss; see docs/recording.md.
#define AMPLE_RING_SIZE (2 * MIB)
#define AMPLE_FREQUENCY_HZ 10000
// Attaching takes two descriptors for each thread on each CPU, and one more for the thread.
#define AMPLE_THREAD_COUNT 100

static size_t cpu_count(void)
{
    return (size_t)get_nprocs();
}

static struct error *check_frequency(void)
{
    return perf_check_frequency(AMPLE_FREQUENCY_HZ);
}

static struct error *check_whole_stacks(void)
{
    struct error *err = bpf_check_stack_copies() ?: perf_check_whole_system();
    return err ? error_context(err, "stacks are cut at 64 KiB, and cost more") : NULL;
}

static struct error *check_rings(void)
{
    uint64_t per_cpu = perf_ring_allowance(cpu_count()) / cpu_count();
    if (per_cpu > AMPLE_RING_SIZE)
        return NULL;
    return error_failure("only %s a CPU can be locked, so high rates may lose samples; %s",
                         format_size(per_cpu).text, RING_ALLOWANCE_REMEDY);
}

static struct error *check_descriptors(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    uint64_t threads = limit.rlim_max / (2 * cpu_count() + 1);
    if (threads >= AMPLE_THREAD_COUNT)
        return NULL;
    return error_failure("the limit on open files allows attaching to about %s threads; raise it "
                         "with: sudo prlimit --nofile=1048576 --pid $$",
                         format_count(threads).text);
}

static struct error *check_other_users(void)
{
    if (geteuid() == 0)
        return NULL;
    return error_failure("-p and -n reach only this user's processes; run with sudo");
}

static struct error *try_cycles(enum pmu_use use)
{
    struct pmu_additions none = {0};
    CLEANUP(pmu_catalog_destroyp) struct pmu_catalog *catalog = NULL;
    TRY(pmu_catalog_create(&none, &catalog));
    const struct pmu_event *cycles;
    TRY(pmu_catalog_find(catalog, "cycles", &cycles));
    struct error *err = pmu_event_try(cycles, use);
    return err && !strstr(err->message, "; ")
               ? error_advice(err, "see what works with: kerntide sources")
               : err;
}

static struct error *check_counting(void)
{
    return try_cycles(PMU_COUNT);
}

static struct error *check_overflow(void)
{
    return try_cycles(PMU_SAMPLE);
}

static const struct {
    const char *name;
    struct error *(*run)(void);
} checks[] = {
    {"sample programs", perf_check_user_sampling},
    {"sample kernel time", perf_check_kernel_sampling},
    {"name kernel functions", perf_check_kernel_names},
    {"record the whole system", perf_check_whole_system},
    {"copy whole stacks", check_whole_stacks},
    {"time functions", function_timing_check_access},
    {"time interrupts", tracepoints_check_access},
    {"count hardware events", check_counting},
    {"sample on hardware events", check_overflow},
    {"sample at 10 kHz", check_frequency},
    {"lock memory for rings", check_rings},
    {"attach to many threads", check_descriptors},
    {"attach to other users' processes", check_other_users},
};

// An error is a cause, a semicolon and the next step.
static void put_check(struct table *table, const char *name, const struct error *err)
{
    const char *advice = err ? strstr(err->message, "; ") : NULL;
    table_text(table, "check", 0, name);
    table_text(table, "status", 0, err ? "no" : "ok");
    table_text_copy(
        table, "reason", COLUMN_FOOTNOTE,
        advice ? arena_format(table->arena, "%.*s", (int)(advice - err->message), err->message)
        : err  ? err->message
               : NULL);
    table_text_copy(table, "fix", COLUMN_FOOTNOTE, advice ? advice + 2 : NULL);
    table_end_row(table);
}

bool doctor_examine(struct answer *answer)
{
    struct utsname system;
    uname(&system);
    answer_headline(answer, "Linux %s on %s, %zu CPU%s, as user %u", system.release, system.machine,
                    cpu_count(), plural(cpu_count()), geteuid());

    struct table *table = answer_add_table(answer, "checks");
    bool can_record = true;
    for (size_t i = 0; i < ARRAY_COUNT(checks); i++) {
        struct error *err = checks[i].run();
        put_check(table, checks[i].name, err);
        can_record &= !err || checks[i].run != perf_check_user_sampling;
        error_destroy(err);
    }
    return can_record;
}
