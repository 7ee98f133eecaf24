#include "pmu/fit/slots.h"

static bool has_leader(const struct slots_group *group, const struct candidate_event *metric)
{
    vector_for_each (leader, &group->members)
        if (leader->event->group == metric->event->group)
            return true;
    return false;
}

void slots_group_init(struct slots_group *group, const struct candidate_events *candidates)
{
    vector_for_each (candidate, candidates)
        if (pmu_encoding_is_slots(candidate->encoding))
            vector_push(&group->members, *candidate);
    vector_for_each (candidate, candidates) {
        if (candidate->encoding->needs_slots && !has_leader(group, candidate)) {
            group->slots = pmu_slots_for(candidate->encoding);
            vector_push(&group->members, {candidate->event, &group->slots});
        }
    }
    vector_for_each (candidate, candidates)
        if (!pmu_encoding_is_slots(candidate->encoding))
            vector_push(&group->members, *candidate);
}

void slots_group_deinit(struct slots_group *group)
{
    vector_deinit(&group->members);
}
