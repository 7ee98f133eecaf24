// Which events `kerntide stat` counts together, and which groups the kernel would refuse.
#include "stat/measurement.h"

static bool is_slots_or_metric(const struct pmu_event *source)
{
    vector_for_each (encoding, &source->encodings)
        if (pmu_encoding_is_slots(encoding) || encoding->needs_slots)
            return true;
    return false;
}

static bool have_same_modes(const struct pmu_event *a, const struct pmu_event *b)
{
    return a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel;
}

void measurement_group_metrics(struct measurement *measurement)
{
    vector_for_each (metric, &measurement->events) {
        if (metric->source->group || !pmu_event_needs_slots(metric->source))
            continue;
        measurement->group_count++;
        vector_for_each (event, &measurement->events)
            if (!event->source->group && is_slots_or_metric(event->source) &&
                have_same_modes(event->source, metric->source))
                event->source->group = measurement->group_count;
    }
}

void measurement_list_group(const struct measurement *measurement, const struct stat_event *member,
                            struct pmu_event_list *ret)
{
    vector_for_each (event, &measurement->events)
        if (event->pass != PMU_NO_PASS && events_are_together(event, member))
            vector_push(ret, event->source);
}

bool measurement_is_first_of_group(const struct measurement *measurement,
                                   const struct stat_event *event)
{
    for (const struct stat_event *other = measurement->events.items; other < event; other++)
        if (other->pass != PMU_NO_PASS && events_are_together(other, event))
            return false;
    return event->pass != PMU_NO_PASS;
}

static struct error *check_pair(const struct pmu_event *a, const struct pmu_event *b)
{
    if (a->cpu_wide_only && !text_equal(a->encodings.items->pmu, b->encodings.items->pmu))
        return error_failure("%s cannot be in a group with %s, which is of another PMU; take it "
                             "out of the braces",
                             a->name, b->name);
    if (pmu_event_needs_slots(a) && is_slots_or_metric(b) && !have_same_modes(a, b))
        return error_failure("%s and %s cannot be in one group, as its metrics all count in the "
                             "modes of its slots; give them the same modifier",
                             a->name, b->name);
    return NULL;
}

struct error *group_check(const struct pmu_event_list *members)
{
    vector_for_each (a, members)
        vector_for_each (b, members)
            TRY(check_pair(*a, *b));
    return pmu_check_fit(members);
}

bool group_is_on_some_cores_only(const struct pmu_event_list *members)
{
    bool is_limited = false;
    vector_for_each (member, members) {
        if ((*member)->encodings.items->takes_counter && !(*member)->limit)
            return false;
        is_limited |= (*member)->limit != NULL;
    }
    return is_limited;
}
