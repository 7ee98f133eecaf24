#include "capture/events.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "os/file.h"
#include "os/linux_abi.h"
#include "system/bpf/bpf.h"
#include "system/perf_access.h"

#define ALL_THREADS (-1)

void event_registry_deinit(struct event_registry *registry)
{
    vector_for_each (list, &registry->lists)
        events_close(*list);
    vector_deinit(&registry->lists);
    arena_deinit(&registry->arena);
}

// Older kernels refuse what they do not know, so attributes are dropped, newest first.
static int open_leniently(const struct event *event, pid_t tid)
{
    for (struct perf_event_attr *attributes = event->attributes;;) {
        int fd = event->cgroup_fd < 0
                     ? perf_event_open(attributes, tid, event->cpu)
                     : perf_event_open_in_cgroup(attributes, event->cgroup_fd, event->cpu);
        if (fd >= 0 || errno != EINVAL)
            return fd;
        if (attributes->read_format & READ_FORMAT_LOST)
            attributes->read_format &= ~(uint64_t)READ_FORMAT_LOST;
        else if (attributes->build_id)
            attributes->build_id = false;
        else
            return fd;
    }
}

// Returns -1 and sets errno on failure.
static int tie_to_bpf(const struct event *event, int fd)
{
    if (event->bpf.program_fd)
        return ioctl(fd, PERF_EVENT_IOC_SET_BPF, event->bpf.program_fd);
    return event->bpf.outputs_fd ? bpf_map_put(event->bpf.outputs_fd, (uint32_t)event->cpu, &fd)
                                 : 0;
}

// Returns 0 or an errno.
static int open_event(struct event *event, pid_t tid)
{
    AUTO_CLOSE int fd = open_leniently(event, tid);
    if (fd < 0 ||
        (event->ring_fd != NO_RING && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, event->ring_fd) < 0) ||
        tie_to_bpf(event, fd) < 0)
        return errno;
    event->fd = take_descriptor(&fd);
    return 0;
}

static struct event describe(struct event_list *events, struct event_registry *registry,
                             struct perf_event_attr attributes, int cpu, int ring_fd)
{
    if (!events->items) {
        vector_reserve(events, 1);
        vector_push(&registry->lists, events);
    }
    bool paused = attributes.disabled;
    attributes.disabled = true;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | READ_FORMAT_LOST;
    return (struct event){.fd = -1,
                          .cpu = cpu,
                          .ring_fd = ring_fd,
                          .cgroup_fd = -1,
                          .paused = paused,
                          .attributes =
                              arena_copy(&registry->arena, &attributes, sizeof(attributes))};
}

static struct error *open_cpu_wide(struct event_list *events, struct event event)
{
    event.cpu_wide = true;
    int failure = open_event(&event, ALL_THREADS);
    if (failure && failure != ENODEV)
        return target_explain_open_failure(failure, 0);
    vector_push(events, event);
    return NULL;
}

struct error *events_open_on_cpu(struct event_list *events, struct event_registry *registry,
                                 struct perf_event_attr attributes, int cpu, int ring_fd)
{
    return open_cpu_wide(events, describe(events, registry, attributes, cpu, ring_fd));
}

static struct error *open_on_cgroup(struct event_list *events,
                                    const struct event_registry *registry, struct event event)
{
    event.cgroup_fd = registry->scope->target->cgroup_fd;
    if (event.cpu != ANY_CPU)
        return open_cpu_wide(events, event);
    vector_for_each (cpu, &registry->scope->cpus) {
        event.cpu = (int)*cpu;
        TRY(open_cpu_wide(events, event));
    }
    return NULL;
}

struct error *events_open_on_target(struct event_list *events, struct event_registry *registry,
                                    struct perf_event_attr attributes, int cpu, int ring_fd)
{
    const struct target *target = registry->scope->target;
    if (registry->scope->plan->whole_system)
        return events_open_on_cpu(events, registry, attributes, cpu, ring_fd);
    if (target->follows_cgroup)
        return open_on_cgroup(events, registry,
                              describe(events, registry, attributes, cpu, ring_fd));
    attributes.inherit = true;
    attributes.enable_on_exec = target->command.pid && !attributes.disabled;
    struct event event = describe(events, registry, attributes, cpu, ring_fd);
    vector_for_each (thread, &target->threads) {
        int failure = open_event(&event, thread->tid);
        if (!failure)
            vector_push(events, event);
        else if (failure != ESRCH && failure != ENODEV)
            return target_explain_open_failure(failure, thread->pid);
    }
    return NULL;
}

struct error *events_serve_bpf(struct event_list *events, size_t first, struct event_bpf bpf)
{
    for (size_t i = first; i < events->count; i++) {
        struct event *event = &events->items[i];
        event->bpf = bpf;
        if (event->fd >= 0)
            TRY(bpf_check_result(tie_to_bpf(event, event->fd)));
    }
    return NULL;
}

void events_close(struct event_list *events)
{
    vector_for_each (event, events)
        cleanup_descriptor(&event->fd);
    vector_deinit(events);
}

void events_enable(const struct event_list *events)
{
    vector_for_each (event, events)
        if (event->fd >= 0 && !event->paused && !event->attributes->enable_on_exec)
            ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void events_disable(const struct event_list *events)
{
    vector_for_each (event, events)
        if (event->fd >= 0)
            ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void events_pause(struct event_list *events, size_t first, size_t count, bool paused)
{
    for (size_t i = first; i < first + count; i++) {
        struct event *event = &events->items[i];
        event->paused = paused;
        if (event->fd >= 0)
            ioctl(event->fd, paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
    }
}

static struct event_reading read_event(const struct event *event)
{
    // A kernel that does not count losses leaves `lost` unwritten.
    struct event_reading now = {0};
    if (event->fd < 0 || read(event->fd, &now, sizeof(now)) < 0)
        return event->earlier;
    return (struct event_reading){event->earlier.value + now.value,
                                  event->earlier.running_ns + now.running_ns,
                                  event->earlier.lost + now.lost};
}

struct event_reading events_read(const struct event_list *events, int cpu)
{
    struct event_reading total = {0};
    vector_for_each (event, events) {
        if (cpu != ANY_CPU && event->cpu != cpu)
            continue;
        struct event_reading reading = read_event(event);
        total.value += reading.value;
        total.running_ns += reading.running_ns;
        total.lost += reading.lost;
    }
    return total;
}

bool events_reopen(struct event_list *events, int cpu)
{
    vector_for_each (event, events) {
        if (!event->cpu_wide || event->cpu != cpu)
            continue;
        event->earlier = read_event(event);
        cleanup_descriptor(&event->fd);
        if (open_event(event, ALL_THREADS))
            return false;
        if (!event->paused)
            ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
    }
    return true;
}
