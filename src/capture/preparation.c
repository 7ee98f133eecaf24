#include "capture/preparation.h"

#include <errno.h>
#include <sched.h>

#include "base/numbers.h"
#include "base/text.h"
#include "capture/ring.h"
#include "capture/task_table.h"
#include "system/machine.h"
#include "system/perf_access.h"

// A ring holds the samples of this long, for when we are not scheduled.
#define RING_SPAN_MS 25
#define SAMPLE_RECORD_SIZE (64 * KIB)
#define MIN_DEFAULT_RING_SIZE (4 * MIB)
#define MAX_DEFAULT_RING_SIZE (64 * MIB)
#define MAX_DEFAULT_TOTAL_SIZE GIB
// What the kernel allows anyone by default. Less is worth a warning.
#define CRAMPED_RING_SIZE (512 * KIB)
// How often a counter will overflow is not known beforehand.
#define ASSUMED_OVERFLOW_HZ 10000

// These keep a worker under a quarter busy: see docs/scale.md.
#define SAMPLES_PER_WORKER_HZ 32000
#define CPUS_PER_WORKER 8
#define MAX_DEFAULT_WORKERS 16

// The most samples that a CPU should give.
static uint64_t expected_frequency_hz(const struct plan *plan)
{
    return maximum(plan_frequency_hz(plan), plan->pmu.sampled.count ? ASSUMED_OVERFLOW_HZ : 0U);
}

unsigned workers_for_cpus(const struct plan *plan, uint64_t online, uint64_t usable)
{
    if (plan->workers)
        return (unsigned)plan->workers;
    uint64_t sampled = plan->cpus.count ?: online;
    // Events with stacks have no rate that is known beforehand either.
    uint64_t frequency_hz = maximum(expected_frequency_hz(plan),
                                    plan->kernel.stacked_groups ? ASSUMED_OVERFLOW_HZ : 0U);
    uint64_t needed = 1 + sampled * frequency_hz / SAMPLES_PER_WORKER_HZ;
    uint64_t affordable = minimum(usable / CPUS_PER_WORKER, MAX_DEFAULT_WORKERS);
    return (unsigned)minimum(needed, affordable) ?: 1;
}

unsigned choose_workers(const struct plan *plan)
{
    uint64_t online = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    cpu_set_t allowed;
    bool is_known = sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
    return workers_for_cpus(plan, online, is_known ? (uint64_t)CPU_COUNT(&allowed) : online);
}

static size_t choose_ring_size(const struct plan *plan, size_t cpu_count)
{
    uint64_t wanted = plan->ring_size;
    if (!wanted) {
        size_t overflows = plan->pmu.sampled.count;
        wanted = expected_frequency_hz(plan) * RING_SPAN_MS / 1000 * SAMPLE_RECORD_SIZE;
        wanted = minimum(maximum(wanted, MIN_DEFAULT_RING_SIZE), MAX_DEFAULT_RING_SIZE);
        wanted = maximum(wanted, plan->least_cpu_ring_size / (overflows ?: 1));
        wanted = minimum(wanted, MAX_DEFAULT_TOTAL_SIZE / cpu_count / (1 + overflows));
    }
    size_t size = SAMPLE_RECORD_SIZE;
    while (size < wanted)
        size *= 2;
    return size;
}

// A thread that starts while events are being opened may or may not inherit them, and there is no
// telling which. Opening them again for it could count it twice, so we start over.
static struct error *open_collectors(struct capture *capture, struct collectors *collectors)
{
    for (int attempt = 1;; attempt++) {
        TRY(collectors_open(collectors, capture));
        size_t new_threads = target_refresh_threads(capture->target);
        if (!new_threads)
            return NULL;
        if (attempt == MAX_ATTACH_ATTEMPTS) {
            capture->tasks->may_miss_exits = capture->perf_allowed;
            capture_note(capture,
                         "%zu thread%s started while attaching, and may not have been sampled; "
                         "record the program from its start to be sure",
                         new_threads, plural(new_threads));
            return NULL;
        }
        collectors_close(collectors, capture);
    }
}

static struct error *report_unfollowed(struct capture *capture)
{
    struct target *target = capture->target;
    if (target->cgroup_refusal)
        TRY(capture_fall_back(capture, take_pointer(target->cgroup_refusal),
                              "only the processes that were in the group at the start were "
                              "recorded, with their children"));
    size_t count = target->forbidden_pids.count;
    if (!count)
        return NULL;
    AUTO_FREE char *instead =
        text_format("%zu process%s left out", count, count == 1 ? " was" : "es were");
    return capture_fall_back(
        capture, target_explain_open_failure(EACCES, (pid_t)target->forbidden_pids.items[0]),
        instead);
}

static struct error *choose_cpus(struct capture *capture)
{
    const struct plan *plan = capture->plan;
    TRY(machine_present_cpus(&capture->cpus));
    TRY(machine_choose_cpus(&plan->cpus, &capture->sampled_cpus));
    if (plan_watches_cpus(plan)) {
        struct error *refusal = perf_check_whole_system();
        capture->cpu_wide_allowed = !refusal;
        error_destroy(refusal);
    }
    return NULL;
}

struct error *prepare_capture(struct capture *capture, struct collectors *collectors)
{
    const struct plan *plan = capture->plan;
    TRY(choose_cpus(capture));
    capture->ring_size = choose_ring_size(plan, capture->sampled_cpus.count);
    size_t chosen_size = capture->ring_size;
    TRY(open_collectors(capture, collectors));
    TRY(report_unfollowed(capture));
    if (!plan->ring_size && capture->ring_size < minimum(chosen_size, CRAMPED_RING_SIZE))
        capture_note(capture,
                     "each ring held only %s, as no more memory could be locked, which makes "
                     "losses likely; " RING_ALLOWANCE_REMEDY,
                     format_size(capture->ring_size).text);
    if (capture->ring_size >= plan->ring_size || !plan_needs_kernel(plan))
        return NULL;
    AUTO_FREE char *instead =
        text_format("each ring held %s", format_size(capture->ring_size).text);
    // The usual remedy allows a fixed amount, which --buffer may be past.
    struct error *refusal =
        error_failure("cannot lock %s for each CPU; run with sudo, or raise the limit with: sudo "
                      "prlimit --memlock=unlimited --pid $$",
                      format_size(plan->ring_size).text);
    return capture_fall_back(capture, refusal, instead);
}
