#include "pmu/fit/slots.h"

static bool has_leader(const struct slots_group *group, const struct candidate_event *metric)
{
    vector_for_each (leader, &group->members)
        if (leader->event->group == metric->event->group)
            return true;
    return false;
}

void slots_group_init(struct slots_group *group, const struct candidate_events *candidate_events)
{
    vector_for_each (candidate_event, candidate_events)
        if (pmu_encoding_is_slots(candidate_event->encoding))
            vector_push(&group->members, *candidate_event);
    vector_for_each (candidate_event, candidate_events) {
        if (candidate_event->encoding->needs_slots && !has_leader(group, candidate_event)) {
            group->slots = pmu_slots_for(candidate_event->encoding);
            vector_push(&group->members, {candidate_event->event, &group->slots});
        }
    }
    vector_for_each (candidate_event, candidate_events)
        if (!pmu_encoding_is_slots(candidate_event->encoding))
            vector_push(&group->members, *candidate_event);
}

void slots_group_deinit(struct slots_group *group)
{
    vector_deinit(&group->members);
}
