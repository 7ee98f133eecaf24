#include "capture/counting/group.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/numbers.h"
#include "base/text.h"
#include "pmu/fit/slots.h"
#include "system/perf_access.h"

// On a hybrid CPU, an event's own time enabled cannot be trusted: the kernel may leave out what a
// child ran on another kind of core before it exited. This reference event runs wherever the thread
// does.
static const struct pmu_event reference_event = {.name = "the time", .exclude_kernel = true};
static const struct pmu_encoding reference_encoding = {"software", PERF_TYPE_SOFTWARE,
                                                       PERF_COUNT_SW_DUMMY};

// The PMUs of a hybrid CPU each keep their own time, and the parts need not add up exactly.
#define HYBRID_SLACK_DIVISOR 10000

// A thread on any CPU, or a CPU with any thread.
struct place {
    size_t number;
    struct target_thread thread;
    int cpu;
};

static struct error *explain_failure(int number, const struct pmu_event *pmu_event,
                                     struct counting_scope scope, struct place place)
{
    bool is_attached = !scope.cpus && !scope.target->command.pid;
    if (is_attached && (number == EACCES || number == EPERM))
        return target_explain_open_failure(number, place.thread.pid);
    return error_advice(error_system(number, "cannot count %s", pmu_event->name),
                        number == EMFILE ? "ask for fewer, or raise ulimit -n"
                                         : "kerntide sources lists what works");
}

// Opens one of the kernel's groups.
static struct error *open_members(struct counting_group *group,
                                  const struct candidate_events *members,
                                  struct counting_scope scope, struct place place)
{
    CLEANUP(slots_group_deinit) struct slots_group ordered = {0};
    slots_group_init(&ordered, members);
    int leader_fd = -1;
    vector_for_each (member, &ordered.members) {
        struct perf_event_attr attributes = pmu_attributes(member->event, member->encoding);
        attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        attributes.disabled = leader_fd < 0;
        attributes.inherit = !scope.cpus;
        attributes.enable_on_exec = leader_fd < 0 && !scope.cpus && scope.target->command.pid;
        attributes.exclude_kernel |= scope.user_only;
        int fd = perf_event_open_in_group(&attributes, place.thread.tid, place.cpu, leader_fd);
        if (fd < 0)
            return errno == ESRCH || errno == ENODEV
                       ? NULL
                       : explain_failure(errno, member->event, scope, place);
        vector_push(&group->events, {fd, member->encoding == &ordered.slots ? NULL : member->event,
                                     place.number, attributes.disabled, attributes.enable_on_exec});
        leader_fd = leader_fd < 0 ? fd : leader_fd;
    }
    return NULL;
}

static struct error *open_on_cpu(struct counting_group *group,
                                 const struct pmu_event_list *pmu_events,
                                 struct counting_scope scope, unsigned cpu)
{
    AUTO_VECTOR struct candidate_events members = {0};
    vector_for_each (pmu_event, pmu_events) {
        const struct pmu_encoding *encoding = pmu_event_encoding_on(*pmu_event, cpu);
        if (encoding)
            vector_push(&members, {*pmu_event, encoding});
    }
    return open_members(group, &members, scope, (struct place){cpu, {-1, -1}, (int)cpu});
}

// Software events join the group of each kind of core, and count while it does. They come last, so
// that a hardware event leads. `pmu` is NULL if no event belongs to a core PMU.
static void list_members(const struct pmu_event_list *pmu_events, const char *pmu,
                         struct candidate_events *ret)
{
    vector_for_each (pmu_event, pmu_events)
        vector_for_each (encoding, &(*pmu_event)->encodings)
            if (encoding->takes_counter && text_equal(encoding->pmu, pmu))
                vector_push(ret, {*pmu_event, encoding});
    vector_for_each (pmu_event, pmu_events)
        if (!(*pmu_event)->encodings.items->takes_counter)
            vector_push(ret, {*pmu_event, (*pmu_event)->encodings.items});
}

static struct error *open_on_threads(struct counting_group *group,
                                     const struct pmu_event_list *pmu_events,
                                     struct counting_scope scope)
{
    AUTO_VECTOR struct text_vector pmus = {0};
    pmu_list_core_pmus(pmu_events, &pmus);
    if (!pmus.count)
        vector_push(&pmus, NULL);
    for (size_t i = 0; i < scope.target->threads.count; i++) {
        struct place place = {i, scope.target->threads.items[i], -1};
        bool is_hybrid = false;
        vector_for_each (pmu, &pmus) {
            AUTO_VECTOR struct candidate_events members = {0};
            list_members(pmu_events, *pmu, &members);
            TRY(open_members(group, &members, scope, place));
            vector_for_each (member, &members)
                is_hybrid |= member->encoding->cpus.count > 0;
        }
        // The reference event is started last and stopped first, so it never outlasts the others.
        struct candidate_event timer = {&reference_event, &reference_encoding};
        if (is_hybrid)
            TRY(open_members(group, &(struct candidate_events){&timer, 1}, scope, place));
    }
    return NULL;
}

struct error *counting_group_init(struct counting_group *group,
                                  const struct pmu_event_list *pmu_events,
                                  struct counting_scope scope)
{
    struct error *err = scope.cpus ? NULL : open_on_threads(group, pmu_events, scope);
    for (size_t i = 0; scope.cpus && !err && i < scope.cpus->count; i++)
        err = open_on_cpu(group, pmu_events, scope, scope.cpus->items[i]);
    if (err)
        counting_group_deinit(group);
    return err;
}

void counting_group_deinit(struct counting_group *group)
{
    // A leader is closed after its members, or they would each run by themselves meanwhile.
    while (group->events.count)
        close(group->events.items[--group->events.count].fd);
    vector_deinit(&group->events);
}

void counting_group_start(const struct counting_group *group)
{
    vector_for_each (event, &group->events)
        if (event->leads && !event->waits_for_exec)
            ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void counting_group_stop(const struct counting_group *group)
{
    for (size_t i = group->events.count; i-- > 0;)
        if (group->events.items[i].leads)
            ioctl(group->events.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}

static uint64_t scale(uint64_t count, uint64_t wanted_ns, uint64_t counted_ns)
{
    unsigned __int128 scaled = counted_ns ? (unsigned __int128)count * wanted_ns / counted_ns : 0;
    return (uint64_t)minimum(scaled, UINT64_MAX);
}

// Adds up the kinds of core at the place of event `*index`, and moves the index on to the next
// place.
static struct count_reading read_place(const struct counting_group *group,
                                       const struct pmu_event *pmu_event, size_t *index)
{
    const struct counting_event *events = group->events.items;
    struct count_reading total = {0};
    size_t kinds = 0;
    for (size_t place = events[*index].place;
         *index < group->events.count && events[*index].place == place; ++*index) {
        struct {
            uint64_t count, enabled_ns, running_ns;
        } part;
        const struct counting_event *event = &events[*index];
        if ((event->pmu_event != pmu_event && event->pmu_event != &reference_event) ||
            read(event->fd, &part, sizeof(part)) != sizeof(part))
            continue;
        if (event->pmu_event == &reference_event) {
            total.enabled_ns = part.running_ns;
            continue;
        }
        kinds++;
        total.count += part.count;
        total.enabled_ns = maximum(total.enabled_ns, part.enabled_ns);
        total.running_ns += part.running_ns;
    }
    total.is_open = kinds;
    uint64_t slack_ns = kinds > 1 ? total.enabled_ns / HYBRID_SLACK_DIVISOR : 0;
    if (total.running_ns + slack_ns >= total.enabled_ns)
        total.running_ns = total.enabled_ns = maximum(total.running_ns, total.enabled_ns);
    return total;
}

// Each thread or CPU is scaled by its own time, as they may do different work. A thread or CPU that
// never had a counter is assumed to be like the others.
struct count_reading counting_group_read(const struct counting_group *group,
                                         const struct pmu_event *pmu_event)
{
    struct count_reading total = {0};
    uint64_t covered_ns = 0;
    for (size_t index = 0; index < group->events.count;) {
        struct count_reading part = read_place(group, pmu_event, &index);
        total.is_open |= part.is_open;
        total.count += part.count;
        total.scaled_count += scale(part.count, part.enabled_ns, part.running_ns);
        total.enabled_ns += part.enabled_ns;
        total.running_ns += part.running_ns;
        covered_ns += part.running_ns ? part.enabled_ns : 0;
    }
    total.scaled_count = scale(total.scaled_count, total.enabled_ns, covered_ns);
    return total;
}
