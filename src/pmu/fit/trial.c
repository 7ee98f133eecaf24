#include "pmu/fit/trial.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "os/file.h"
#include "pmu/fit/slots.h"
#include "system/perf_access.h"

// An interval that a trial never reaches.
#define LONG_INTERVAL (UINT64_C(1) << 30)

struct descriptors VECTOR_OF(int);

static void descriptors_deinit(struct descriptors *descriptors)
{
    // The leader is closed last, or its members would each run by themselves meanwhile.
    while (descriptors->count)
        close(descriptors->items[--descriptors->count]);
    vector_deinit(descriptors);
}

static int open_member(const struct candidate_event *candidate, int leader_fd)
{
    struct perf_event_attr attributes = pmu_attributes(candidate->event, candidate->encoding);
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    // Arm's driver leaves a disabled leader out of its check, unless an exec would enable it.
    attributes.disabled = attributes.enable_on_exec = leader_fd < 0;
    // Precision narrows the choice of counters, and is only for sampling.
    attributes.sample_period = attributes.precise_ip ? LONG_INTERVAL : 0;
    // The mode has no bearing on the fit, and this one is open to every user.
    attributes.exclude_user = false;
    attributes.exclude_kernel = !candidate->event->cannot_exclude;
    return perf_event_open_in_group(&attributes, 0, -1, leader_fd);
}

static bool runs_here(int leader_fd)
{
    struct {
        uint64_t value, enabled_ns, running_ns;
    } before = {0}, after = {0};
    bool is_read = read(leader_fd, &before, sizeof(before)) == sizeof(before);
    ioctl(leader_fd, PERF_EVENT_IOC_ENABLE, 0);
    ioctl(leader_fd, PERF_EVENT_IOC_DISABLE, 0);
    is_read = is_read && read(leader_fd, &after, sizeof(after)) == sizeof(after);
    return is_read && after.running_ns - before.running_ns >= after.enabled_ns - before.enabled_ns;
}

static bool move_to(unsigned cpu)
{
    cpu_set_t only = {0};
    CPU_SET(cpu, &only);
    return sched_setaffinity(0, sizeof(only), &only) == 0;
}

// `cpus` is empty for all.
static bool runs_on(int leader_fd, const struct id_vector *cpus, bool everywhere)
{
    if (!everywhere && !cpus->count)
        return runs_here(leader_fd);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
        return true;
    bool runs = true;
    // Starting where we are saves waiting for a turn on another CPU.
    unsigned first = (unsigned)sched_getcpu();
    for (unsigned step = 0; runs && step < CPU_SETSIZE; step++) {
        unsigned cpu = (first + step) % CPU_SETSIZE;
        if (!CPU_ISSET(cpu, &allowed) || (cpus->count && !id_vector_contains(cpus, cpu)) ||
            !move_to(cpu))
            continue;
        runs = runs_here(leader_fd);
        if (!everywhere)
            break;
    }
    sched_setaffinity(0, sizeof(allowed), &allowed);
    return runs;
}

static bool opens_alone(const struct candidate_event *candidate)
{
    struct pmu_encoding slots = pmu_slots_for(candidate->encoding);
    AUTO_CLOSE int leader_fd =
        candidate->encoding->needs_slots
            ? open_member(&(struct candidate_event){candidate->event, &slots}, -1)
            : -1;
    AUTO_CLOSE int fd = open_member(candidate, leader_fd);
    return fd >= 0;
}

enum trial_outcome trial_run(const struct candidate_events *candidates, bool everywhere)
{
    CLEANUP(slots_group_deinit) struct slots_group ordered = {0};
    slots_group_init(&ordered, candidates);
    CLEANUP(descriptors_deinit) struct descriptors group = {0};
    vector_for_each (candidate, &ordered.members) {
        int fd = open_member(candidate, group.count ? group.items[0] : -1);
        if (fd >= 0) {
            vector_push(&group, fd);
            continue;
        }
        if (errno == EBUSY)
            return TRIAL_STARVED;
        // Any other failure is unrelated to fit, and is reported when the event is opened for real.
        bool is_too_much = errno == EINVAL || errno == ENOSPC;
        if (is_too_much && group.count && opens_alone(candidate))
            return TRIAL_REFUSED;
    }
    return !group.count || runs_on(group.items[0], &candidates->items[0].encoding->cpus, everywhere)
               ? TRIAL_RAN
               : TRIAL_STARVED;
}
