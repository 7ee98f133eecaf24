#include "capture/collectors/pmc/group.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "capture/stream.h"
#include "os/clock.h"
#include "os/file.h"
#include "system/perf_access.h"

#define WORD sizeof(uint64_t)
#define MAX_MEMBERS 128
#define INITIAL_SAMPLE_DELAY_NS (50 * NS_PER_US)

// The layout of a group's values, from read() or in a sample.
struct group_values {
    uint64_t count, values[MAX_MEMBERS];
};

// Every member of a group, and every writer to a ring, must be on one clock.
static int open_on_cpu(struct perf_event_attr attributes, unsigned cpu, int leader_fd)
{
    attributes.sample_type |= STREAM_SAMPLE_TYPE;
    attributes.sample_id_all = attributes.use_clockid = true;
    attributes.clockid = TRACE_CLOCK;
    attributes.read_format = PERF_FORMAT_GROUP;
    attributes.disabled = leader_fd < 0;
    return perf_event_open_in_group(&attributes, -1, (int)cpu, leader_fd);
}

// Returns 0 or an errno.
static int add_member(struct counter_group *group, struct perf_event_attr attributes, unsigned cpu)
{
    int fd = open_on_cpu(attributes, cpu, group->members.count ? group->members.items[0] : -1);
    if (fd < 0)
        return errno;
    vector_push(&group->members, fd);
    return 0;
}

// With the period in its samples, an event writes one each time, and is never throttled.
static struct perf_event_attr describe_trigger(const struct trigger *trigger)
{
    bool leads = trigger->role == PMC_SWITCH;
    return (struct perf_event_attr){.type = trigger->type,
                                    .config = trigger->config,
                                    .sample_period = 1,
                                    .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ |
                                                   (leads ? 0 : PERF_SAMPLE_RAW),
                                    .pinned = leads,
                                    .context_switch = leads};
}

static struct error *fall_back(const struct pmc_choice *choice, bool strict, struct error *refusal,
                               const char *what)
{
    if (strict)
        return plan_explain_strictness(choice->plan, refusal);
    send_note(choice->sender, "%s not counted on every CPU: %s", what, refusal->message);
    error_destroy(refusal);
    return NULL;
}

// The PMU events come after the triggers, as the kernel tells later members of an event first: a
// page fault or a switch is then counted before it causes a reading.
static struct error *add_pmu_events(struct counter_group *group, unsigned cpu,
                                    const struct pmc_choice *choice, bool strict)
{
    for (size_t i = 0; i < choice->named.count; i++) {
        const struct pmu_event *pmu_event = choice->named.items[i];
        const struct pmu_encoding *encoding = pmu_event_encoding_on(pmu_event, cpu);
        if (!pmc_choice_is_usable(choice, pmu_event))
            continue;
        int failure = encoding ? add_member(group, pmu_attributes(pmu_event, encoding), cpu) : 0;
        if (encoding && !failure) {
            group->pmu_events |= 1U << i;
            continue;
        }
        struct error *refusal =
            failure ? error_advice(error_system(failure,
                                                "the kernel does not read %s in one group "
                                                "with the others",
                                                pmu_event->name),
                                   "count it with kerntide stat")
                    : error_failure("some CPUs cannot count %s; choose the others with -C",
                                    pmu_event->name);
        AUTO_FREE char *what = text_format("%s was", pmu_event->name);
        TRY(fall_back(choice, strict, refusal, what));
    }
    return NULL;
}

// The group has no ring yet, so this leaves no record.
static bool runs(const struct counter_group *group)
{
    struct reading reading;
    ioctl(group->members.items[0], PERF_EVENT_IOC_ENABLE, 0);
    bool ran = counter_group_read(group, &reading);
    if (ran)
        counter_group_disable(group);
    return ran;
}

// Closing a member takes it out of its group.
static void remove_pmu_events(struct counter_group *group)
{
    while (group->members.count > group->trigger_count)
        close(group->members.items[--group->members.count]);
    group->pmu_events = 0;
}

static void add_pmu_events_without_counters(struct counter_group *group, unsigned cpu,
                                            const struct pmc_choice *choice, uint32_t candidates)
{
    for (size_t i = 0; i < choice->named.count; i++) {
        const struct pmu_event *pmu_event = choice->named.items[i];
        const struct pmu_encoding *encoding = pmu_event_encoding_on(pmu_event, cpu);
        if (candidates & 1U << i && !encoding->takes_counter &&
            !add_member(group, pmu_attributes(pmu_event, encoding), cpu))
            group->pmu_events |= 1U << i;
    }
}

static struct error *join_ring(struct counter_group *group, const struct ring *ring)
{
    struct perf_event_attr initial_sample = {.type = PERF_TYPE_SOFTWARE,
                                             .config = PERF_COUNT_SW_CPU_CLOCK,
                                             .sample_period = INITIAL_SAMPLE_DELAY_NS};
    group->initial_sample_fd = open_on_cpu(initial_sample, ring->cpu, -1);
    bool joined = group->initial_sample_fd >= 0 &&
                  ioctl(group->initial_sample_fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0;
    for (size_t i = 0; joined && i < group->trigger_count; i++)
        joined = ioctl(group->members.items[i], PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0;
    return joined ? NULL : target_explain_open_failure(errno, 0);
}

struct error *counter_group_open(struct counter_group *group, const struct ring *ring,
                                 const struct pmc_choice *choice, const struct triggers *triggers,
                                 bool strict)
{
    *group = (struct counter_group){.trigger_count = triggers->list.count, .initial_sample_fd = -1};
    vector_for_each (trigger, &triggers->list) {
        int failure = add_member(group, describe_trigger(trigger), ring->cpu);
        if (!failure)
            continue;
        counter_group_close(group);
        return failure == ENODEV ? NULL
                                 : error_context(target_explain_open_failure(failure, 0),
                                                 "reading counters on %s", trigger->name);
    }
    TRY(add_pmu_events(group, ring->cpu, choice, strict));
    if (!runs(group)) {
        uint32_t candidates = group->pmu_events;
        remove_pmu_events(group);
        add_pmu_events_without_counters(group, ring->cpu, choice, candidates);
        TRY(fall_back(choice, strict,
                      error_failure("something else holds counters; kerntide sources names our own "
                                    "sessions, and perf stat -a is another cause"),
                      "hardware sources were"));
    }
    return join_ring(group, ring);
}

void counter_group_close(struct counter_group *group)
{
    if (group->members.count)
        cleanup_descriptor(&group->initial_sample_fd);
    while (group->members.count)
        close(group->members.items[--group->members.count]);
    vector_deinit(&group->members);
}

void counter_group_enable(const struct counter_group *group)
{
    ioctl(group->members.items[0], PERF_EVENT_IOC_ENABLE, 0);
    ioctl(group->initial_sample_fd, PERF_EVENT_IOC_REFRESH, 1);
}

void counter_group_disable(const struct counter_group *group)
{
    ioctl(group->members.items[0], PERF_EVENT_IOC_DISABLE, 0);
}

static void unpack(const struct counter_group *group, const uint64_t *values, struct reading *ret)
{
    ret->switches = values[0];
    ret->events = 0;
    for (size_t i = 0; i < group->trigger_count; i++)
        ret->events += *values++;
    for (uint32_t left = group->pmu_events; left; left &= left - 1)
        ret->counts[__builtin_ctz(left)] = *values++;
}

// A pinned group that has lost its counters reads as empty. A group whose CPU has gone offline has
// been taken apart.
bool counter_group_read(const struct counter_group *group, struct reading *ret)
{
    struct group_values all;
    if (read(group->members.items[0], &all, sizeof(all)) <= 0 || all.count != group->members.count)
        return false;
    unpack(group, all.values, ret);
    return true;
}

enum group_sample counter_group_decode(const struct counter_group *group, const struct ring *ring,
                                       struct buffer *raw, struct reading *ret)
{
    size_t size = ring_header(ring).size, offset = STREAM_SAMPLE_BODY + WORD; // Past the period.
    if (size == STREAM_SAMPLE_BODY)
        return SAMPLE_OF_INITIAL_THREAD;
    size_t count = group->members.count;
    if (ring_word(ring, offset) != count)
        return SAMPLE_OF_BROKEN_GROUP;
    struct group_values all;
    ring_copy(ring, offset + WORD, all.values, count * WORD);
    unpack(group, all.values, ret);
    offset += (count + 1) * WORD;
    if (offset == size)
        return SAMPLE_OF_SWITCH;
    uint32_t raw_size = (uint32_t)ring_word(ring, offset);
    vector_reserve(raw, raw_size);
    ring_copy(ring, offset + sizeof(raw_size), raw->items, raw_size);
    raw->count = raw_size;
    return SAMPLE_WITH_FIELDS;
}
