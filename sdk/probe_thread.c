// Probes are calibrated where and while they run: by each thread, at its first pass and then now
// and again. So nothing delays the program's start, and the figure follows the CPU's speed.
#include "sdk/probe_thread.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>

#include <kerntide/detail/probe_calibration.h>

#include "sdk/catalog.h"

// Up to this many threads keep their figures apart after they have ended.
#define SEPARATE_THREADS 256
// The limit is lower if that many do not fit in this fraction of ulimit -v.
#define SEPARATE_ADDRESS_FRACTION 64
#define FIRST_ROUNDS 12
#define PASSES_BETWEEN_ROUNDS 8192

_Thread_local struct kt_probe_thread kt_probe_thread __attribute__((tls_model("initial-exec")));

SMALL_STATE static _Atomic uint32_t area_count;

static bool may_share(const struct kt_segment_use *use, const void *context)
{
    return area_count >= *(const uint64_t *)context;
}

static void take_area(void)
{
    struct kt_probe_thread *thread = &kt_probe_thread;
    uint32_t epoch = kt_process_ready();
    if (thread->epoch == epoch)
        return;
    uint64_t separate = kt_address_limit() / SEPARATE_ADDRESS_FRACTION / sizeof(*thread->area);
    separate = separate < SEPARATE_THREADS ? separate : SEPARATE_THREADS;
    struct kt_segment_use *use =
        kt_memory ? kt_segment_take(KT_SEGMENT_PROBES, sizeof(*thread->area), may_share, &separate)
                  : NULL;
    *thread = (struct kt_probe_thread){use ? use->address : NULL, epoch};
    if (!use)
        return;
    struct kt_probe_area_header *header = &thread->area->header;
    for (unsigned mode = 0; mode < KT_PROBE_MODES; mode++)
        thread->pair_costs[mode] =
            kt_cost_(header->calibrations[mode].pair_ticks, header->calibrations[mode].pair_count);
    if (header->thread_count++)
        return;
    area_count++;
    // Page faults are taken now, while they are not charged to any region.
    for (uint32_t i = 0; i <= kt_memory->claimed_numbers[KT_ENTRY_PROBE] && i < KT_MAX_PROBES;
         i += 64)
        __atomic_store_n(&thread->area->hot_fields[i].low, 0, __ATOMIC_RELAXED);
    prctl(PR_GET_NAME, header->thread_name);
    header->tid = (uint32_t)use->tid;
}

static void calibrate(unsigned mode)
{
    struct kt_probe_thread *thread = &kt_probe_thread;
    struct kt_calibration *published = &thread->area->header.calibrations[mode], sums = *published;
    // The spare record's range admits anything, so every trial takes the usual path.
    struct kt_probe trial = {.mode = mode, .place = KT_SPARE_PROBE, .link = &kt_no_sessions};
    thread->area->hot_fields[KT_SPARE_PROBE] = (struct kt_probe_hot_fields){0, INT64_MAX, 1};
    thread->next_calibration = UINT64_MAX;
    thread->pair_costs[mode] = thread->pair_costs[mode] ?: 1;
    struct kt_calibration cold = {0};
    for (int round = sums.own_count ? 0 : -1; round < (published->own_count ? 1 : FIRST_ROUNDS);
         round++) {
        if (mode == KT_FAST)
            kt_calibrate_(&trial, KT_FAST, round < 0 ? &cold : &sums);
        else
            kt_calibrate_(&trial, KT_FENCED, round < 0 ? &cold : &sums);
    }
    *published = sums;
    thread->pair_costs[mode] = kt_cost_(sums.pair_ticks, sums.pair_count) ?: 1;
}

bool kt_probe_thread_prepare(unsigned mode)
{
    struct kt_probe_thread *thread = &kt_probe_thread;
    if (thread->epoch != kt_fork_state.epoch || !thread->epoch) {
        int saved_errno = errno;
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before);
        take_area();
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        errno = saved_errno;
    }
    bool due = !thread->pair_costs[mode] || kt_probe_mark_() >= thread->next_calibration;
    if (!thread->area || !due || thread->calibrating)
        return thread->area;
    thread->calibrating = true;
    unsigned depth = kt_enter();
    calibrate(mode);
    thread->next_calibration = kt_probe_mark_() + PASSES_BETWEEN_ROUNDS * thread->pair_costs[mode];
    kt_leave(depth);
    thread->calibrating = false;
    return true;
}

struct kt_probe_area *kt_probe_area_at(uint32_t index)
{
    void *address = kt_segment_at(index)->address;
    return address && kt_segment_at(index)->kind == KT_SEGMENT_PROBES ? address : NULL;
}
