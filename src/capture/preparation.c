#include "capture/preparation.h"

#include <errno.h>
#include <sched.h>

#include "base/numbers.h"
#include "base/text.h"
#include "system/machine.h"
#include "system/perf_access.h"

// A ring holds this much time of samples, for when we are not scheduled.
#define RING_SPAN_MS 25
#define SAMPLE_RECORD_SIZE (64 * KIB)
#define MIN_DEFAULT_RING_SIZE (4 * MIB)
#define MAX_DEFAULT_RING_SIZE (64 * MIB)
#define MAX_DEFAULT_TOTAL_SIZE GIB
// What the kernel allows anyone by default. Less is worth a warning.
#define SMALL_RING_SIZE (512 * KIB)
// How often a counter will overflow is not known beforehand.
#define ASSUMED_OVERFLOW_HZ 10000

// These limits keep a worker under a quarter busy: see docs/scale.md.
#define SAMPLES_PER_WORKER_HZ 32000
#define CPUS_PER_WORKER 8
#define MAX_DEFAULT_WORKERS 32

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
static struct error *open_collectors(struct collectors_setup setup, struct collectors **ret)
{
    for (int attempt = 1;; attempt++) {
        TRY(collectors_create(setup, ret));
        size_t new_threads = target_refresh_threads(setup.scope->target);
        if (!new_threads)
            return NULL;
        if (attempt == MAX_ATTACH_ATTEMPTS) {
            (*ret)->tasks.may_miss_exits = setup.scope->perf_allowed;
            send_note(setup.sender,
                      "%zu thread%s started while attaching, and may not have been sampled; "
                      "record the program from its start to be sure",
                      new_threads, plural(new_threads));
            return NULL;
        }
        collectors_destroy(take_pointer(*ret));
    }
}

static struct error *report_unfollowed(struct target *target, struct sender *sender)
{

    TRY(sender_fall_back(sender, take_pointer(target->cgroup_refusal),
                         "only the processes that were in the group at the start were "
                         "recorded, with their children"));
    size_t count = target->forbidden_pids.count;
    if (!count)
        return NULL;
    AUTO_FREE char *instead =
        text_format("%zu process%s left out", count, count == 1 ? " was" : "es were");
    return sender_fall_back(
        sender, target_explain_open_failure(EACCES, (pid_t)target->forbidden_pids.items[0]),
        instead);
}

static struct error *choose_cpus(struct recording_scope *scope)
{
    const struct plan *plan = scope->plan;
    TRY(machine_present_cpus(&scope->cpus));
    TRY(machine_choose_cpus(&plan->cpus, &scope->sampled_cpus));
    scope->cpu_wide_allowed = plan_watches_cpus(plan) && succeeds(perf_check_whole_system());
    return NULL;
}

struct error *prepare_collectors(struct collectors_setup setup, struct collectors **ret)
{
    struct recording_scope *scope = setup.scope;
    struct sender *sender = setup.sender;
    const struct plan *plan = scope->plan;
    TRY(choose_cpus(scope));
    scope->ring_size = choose_ring_size(plan, scope->sampled_cpus.count);
    size_t chosen_size = scope->ring_size;
    TRY(open_collectors(setup, ret));
    TRY(report_unfollowed(scope->target, sender));
    if (!plan->ring_size && scope->ring_size < minimum(chosen_size, SMALL_RING_SIZE))
        send_note(sender,
                  "each ring held only %s, as no more memory could be locked, which makes "
                  "losses likely; " RING_ALLOWANCE_REMEDY,
                  format_size(scope->ring_size).text);
    if (scope->ring_size >= plan->ring_size || !plan_needs_kernel(plan))
        return NULL;
    AUTO_FREE char *instead = text_format("each ring held %s", format_size(scope->ring_size).text);
    // The usual remedy allows a fixed amount, which --buffer may be past.
    struct error *refusal =
        error_failure("cannot lock %s for each CPU; run with sudo, or raise the limit with: sudo "
                      "prlimit --memlock=unlimited --pid $$",
                      format_size(plan->ring_size).text);
    return sender_fall_back(sender, refusal, instead);
}
