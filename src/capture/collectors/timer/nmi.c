#include "capture/collectors/timer/nmi.h"

#include <math.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "capture/ring.h"
#include "os/clock.h"
#include "os/file.h"
#include "pmu/catalog.h"
#include "system/machine.h"
#include "system/perf_access.h"

#define TRIAL_NS (2 * NS_PER_MS)
#define MAX_TRIALS 3
#define TRIAL_PERIOD 250000
#define TRIAL_RING_SIZE (64 * KIB)

// A hypervisor can offer a counter that stands still, or never interrupts. Returns the cycles in a
// nanosecond, or 0.
static double run_trial(const struct pmu_event *cycles)
{
    unsigned cpu = (unsigned)sched_getcpu();
    const struct pmu_encoding *encoding = pmu_event_encoding_on(cycles, cpu);
    struct ring ring;
    if (!encoding || ring_init(&ring, cpu, TRIAL_RING_SIZE, TRIAL_RING_SIZE))
        return 0;
    struct perf_event_attr attributes = pmu_attributes(cycles, encoding);
    attributes.sample_period = TRIAL_PERIOD;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.use_clockid = true;
    attributes.clockid = TRACE_CLOCK;
    struct {
        uint64_t cycles, running_ns;
    } reading = {0};
    AUTO_CLOSE int fd = perf_event_open(&attributes, 0, (int)cpu);
    if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring.fd) == 0) {
        uint64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + TRIAL_NS;
        while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
            continue;
        if (read(fd, &reading, sizeof(reading)) < 0)
            reading.running_ns = 0;
    }
    ring_refresh(&ring);
    bool works = ring.head && reading.running_ns;
    ring_deinit(&ring);
    return works ? (double)reading.cycles / (double)reading.running_ns : 0;
}

static void find_counters(struct nmi_counters *counters, const struct recording_scope *scope,
                          const struct pmu_event *cycles)
{
    // A trial is on one CPU, which this thread may leave.
    for (int i = 0; i < MAX_TRIALS && !counters->cycles_per_ns; i++)
        counters->cycles_per_ns = run_trial(cycles);
    if (!counters->cycles_per_ns)
        return;
    vector_for_each (cpu, &scope->sampled_cpus) {
        const struct pmu_encoding *encoding = pmu_event_encoding_on(cycles, *cpu);
        if (!encoding)
            continue;
        vector_push(&counters->cpus, *cpu);
        vector_push(&counters->attributes, pmu_attributes(cycles, encoding));
        vector_last(&counters->attributes)->pinned = true;
        // The trial may have run at a low frequency, and the rate must not exceed what was asked.
        AUTO_FREE char *path =
            text_format("/sys/devices/system/cpu/cpu%u/cpufreq/cpuinfo_max_freq", *cpu);
        counters->cycles_per_ns =
            fmax(counters->cycles_per_ns, (double)file_read_number(path, 0) / 1e6);
    }
}

void nmi_counters_init(struct nmi_counters *counters, const struct recording_scope *scope)
{
    *counters = (struct nmi_counters){0};
    if (!machine_overflows_by_nmi())
        return;
    CLEANUP(pmu_catalog_destroyp) struct pmu_catalog *catalog = NULL;
    const struct pmu_event *cycles = NULL;
    if (succeeds(pmu_catalog_create(&scope->plan->pmu.additions, &catalog)
                                ?: pmu_catalog_find(catalog, "cycles", &cycles)
                                ?: pmu_event_try(cycles, PMU_SAMPLE)))
        find_counters(counters, scope, cycles);
}

void nmi_counters_deinit(struct nmi_counters *counters)
{
    vector_deinit(&counters->cpus);
    vector_deinit(&counters->attributes);
}
