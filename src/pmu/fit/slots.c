#include "pmu/fit/slots.h"

static bool has_leader(const struct slots_group *group, const struct contender *metric)
{
    vector_for_each (leader, &group->members)
        if (leader->event->group == metric->event->group)
            return true;
    return false;
}

void slots_group_init(struct slots_group *group, const struct contenders *contenders)
{
    vector_for_each (contender, contenders)
        if (pmu_encoding_is_slots(contender->encoding))
            vector_push(&group->members, *contender);
    vector_for_each (contender, contenders) {
        if (contender->encoding->needs_slots && !has_leader(group, contender)) {
            group->slots = pmu_slots_for(contender->encoding);
            vector_push(&group->members, {contender->event, &group->slots});
        }
    }
    vector_for_each (contender, contenders)
        if (!pmu_encoding_is_slots(contender->encoding))
            vector_push(&group->members, *contender);
}

void slots_group_deinit(struct slots_group *group)
{
    vector_deinit(&group->members);
}
